"""One look for every figure."""

from contextlib import AbstractContextManager

import matplotlib.style
from matplotlib.rcsetup import cycler

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, RED, GREEN, ORANGE = "#0072b2", "#d55e00", "#009e73", "#e69f00"
INK, GREY, FAINT = "#1d2733", "#7b8794", "#e4e8ec"


def styled() -> AbstractContextManager[None]:
    """Draw and save inside this; it also sets aside the user's own Matplotlib settings."""
    style = {
        "axes.edgecolor": GREY,
        "axes.grid": True,
        "axes.axisbelow": True,
        "axes.labelcolor": INK,
        "axes.prop_cycle": cycler(color=[BLUE, RED, GREEN]),
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlelocation": "left",
        "axes.titlesize": 10,
        "date.converter": "concise",
        "figure.constrained_layout.use": True,
        "font.size": 10,
        "grid.color": FAINT,
        "legend.frameon": False,
        "lines.linewidth": 1.4,
        "savefig.dpi": 150,
        "svg.fonttype": "none",
        "svg.hashsalt": "",  # the same figure gives the same file
        "text.color": INK,
        "xtick.color": GREY,
        "xtick.labelcolor": INK,
        "ytick.color": GREY,
        "ytick.labelcolor": INK,
    }
    return matplotlib.style.context(["default", style])
