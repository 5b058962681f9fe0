"""What catalogs call their columns, in the spelling that `headers.name_key` leaves.

A comma separates ranks: a column of an earlier rank wins, and two of one rank are ambiguous.
"""

ENGLISH = {
    "time": "origintime datetime timestring eventtime isotime dateandtime origindatetime, "
    "time origin ot, timestamp hhmmss hhmmssss epoch",
    "date": "date origindate eventdate yyyymmdd yyymmdd yymmdd",
    "year": "year yr yyyy yy, decimalyear decyear",
    "month": "month mo mon mm",
    "day": "day da dy dd",
    "hour": "hour hr ho hh hours",
    "minute": "minute min mi mn minutes",
    "second": "second sec se ss sc seconds",
    "latitude": "latitude lat, latdef evla originlatitude eventlatitude",
    "longitude": "longitude lon long lng longtitude, londef evlo originlongitude eventlongitude",
    "depth_km": "depth, dep depdef depr evdp focaldepth origindepth eventdepth hypocentraldepth",
    "magnitude": "magnitude mag, preferredmagnitude prefmag magnitudevalue magvalue mwdef xm, "
    "m, mw ml md mb ms mlv mj mjma localmagnitude momentmagnitude",
    "id": "eventid publicid evid unid eqid, id",
    "magnitude_type": "magnitudetype magtype mtype, magnitudescale magscale",
    "event_type": "eventtype evtype etype et",
    "place": "place eventlocationname locationname regionname flynnregion, "
    "location locality, region",
    "source": "source, agency",
    "updated_at": "updatedat updated lastupdate modificationtime",
    "aliases": "aliases ids",
    "status": "evaluationstatus, status quality",
}
ITALIAN_SPANISH_PORTUGUESE = {
    "time": "tempoorigine dataora dataeora fechahora fechayhora tiempoorigen tiempodeorigen "
    "oraorigine horaorigen horadeorigen datahora horadeorigem, orario tempo tiempo",
    "date": "data fecha",
    "year": "anno ano anio",
    "month": "mese mes",
    "day": "giorno dia",
    "hour": "ora ore hora",
    "minute": "minuto minuti minutos",
    "second": "secondo secondi segundo segundos seg",
    "latitude": "latitudine latitud",
    "longitude": "longitudine longitud",
    "depth_km": "profondita profundidad profundidade prof",
    "magnitude": "magnitudo magnitud",
    "id": "idevento evento",
    "magnitude_type": "tipomag tipomagnitudo tipodimagnitudo tipomagnitud tipodemagnitud",
    "event_type": "tipoevento tipodievento tipodeevento",
    "place": "localita luogo localizacion lugar, zona localidad referenciadelocalizacion",
    "source": "fonte fuente",
}
FRENCH_GERMAN = {
    "time": "dateheure dateetheure herdzeit, uhrzeit zeit",
    "date": "datum",
    "year": "annee jahr",
    "month": "mois monat",
    "day": "jour",
    "hour": "heure stunde",
    "second": "seconde sekunde",
    "latitude": "breite breitengrad",
    "longitude": "lange laenge langengrad",
    "depth_km": "profondeur tiefe herdtiefe",
    "magnitude": ", starke",
    "place": "lieu ort",
}
TURKISH = {
    "time": "oluszamani olussaati tarihsaat, zaman",
    "date": "olustarihi tarih",
    "year": "yil",
    "month": "ay",
    "day": "gun",
    "hour": "saat",
    "minute": "dakika",
    "second": "saniye",
    "latitude": "enlem",
    "longitude": "boylam",
    "depth_km": "derinlik, der",
    "magnitude": "buyukluk buyuklugu magnitut",
    "id": "depremkodu depremid",
    "magnitude_type": "buyukluktipi buyuklukturu",
    "place": "yer",
}
INDONESIAN = {
    "time": "waktugempa waktukejadian tanggalwaktu tanggaldanwaktu, waktu",
    "date": "tanggal tgl",
    "year": "tahun",
    "month": "bulan",
    "day": "hari",
    "hour": "jam",
    "minute": "menit",
    "second": "detik",
    "latitude": "lintang",
    "longitude": "bujur",
    "depth_km": "kedalaman",
    "magnitude": "magnituda kekuatan",
    "place": "wilayah, lokasi",
}
RUSSIAN = {
    "time": "датаивремя датавремя, время",
    "date": "дата",
    "latitude": "широта",
    "longitude": "долгота",
    "depth_km": "глубина",
    "magnitude": "магнитуда",
}
JAPANESE_CHINESE = {
    "time": "地震の発生時刻 地震の発生日時 発生時刻 発生日時 発震時刻 震源時 发震时刻 发震时间 "
    "地震時間, 日時 時刻 時間 时间",
    "date": "地震の発生日 発生日 年月日 日付 发震日期 日期",
    "year": "年",
    "month": "月",
    "day": "日",
    "hour": "時 时",
    "minute": "分",
    "second": "秒",
    "latitude": "緯度 北緯 纬度",
    "longitude": "経度 東経 经度 經度",
    "depth_km": "深さ 震源の深さ 深度 震源深度",
    "magnitude": "マグニチュード 規模 震级",
    "place": "震央地名 震源地 参考位置",
}
DAY_FIRST = (ITALIAN_SPANISH_PORTUGUESE, FRENCH_GERMAN, TURKISH, INDONESIAN, RUSSIAN)
LANGUAGES = (ENGLISH, JAPANESE_CHINESE, *DAY_FIRST)

# These mean a part of the time only among the other parts, as in y,m,d,h,m,s.
INITIALS = {"year": "y", "month": "m", "day": "d", "hour": "h", "minute": "m mm", "second": "s"}
# Of the event at USGS, of the magnitude at AFAD, and both at ISC: the cells tell which.
TYPE = ("type", "tipo", "tip", "typ", "tur")
# Names that are never taken unasked, but that a refusal may suggest.
RESEMBLANCES = {
    "time": "time|date|when",
    "latitude": "lat|north|^y$",
    "longitude": "lon|lng|east|^x$",
    "depth_km": "dep|prof|^[zh]$",
    "magnitude": "mag|size|^m[a-z]{0,2}$",
}
