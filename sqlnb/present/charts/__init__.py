"""Charts as SVG. Each holds its own title, legend and styles, so that it stands alone as a file."""

from sqlnb.present.charts.bars import bars
from sqlnb.present.charts.canvas import Chart
from sqlnb.present.charts.heat import heat
from sqlnb.present.charts.lines import Axis, Series, lines

__all__ = ["Axis", "Chart", "Series", "bars", "heat", "lines"]
