FROM python:3.11-slim AS base
ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore QUAKECAST_DATA_DIR=/data
# Loops that are compiled for no processor in particular serve wherever the image is run.
ENV NUMBA_CACHE_DIR=/compiled NUMBA_CPU_NAME=generic
RUN useradd --uid 10001 --create-home quakecast && install -d -o quakecast /compiled /data /secrets
WORKDIR /src
COPY . .
RUN pip wheel --no-deps --wheel-dir dist . && pip install --constraint constraints.txt dist/*.whl

FROM base AS train
# PyTorch's own index has the build without CUDA, which is gigabytes smaller.
ARG PIP_EXTRA_INDEX_URL=https://download.pytorch.org/whl/cpu
RUN pip install --constraint constraints.txt "$(ls dist/*.whl)[train]"
USER quakecast
WORKDIR /data
ENTRYPOINT ["quakecast-train"]

FROM base AS serve
USER quakecast
WORKDIR /data
RUN quakecast compile
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=120s \
    CMD ["python", "-c", "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/readyz')"]
CMD ["quakecast", "serve", "--host", "0.0.0.0"]
