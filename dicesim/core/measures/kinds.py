"""The list of the kinds of measure, by which stored results are read. Add a new kind here."""

from dicesim.core.measures.base import Measure
from dicesim.core.measures.batches import Batches
from dicesim.core.measures.keyed import Keyed, KeyedTable
from dicesim.core.measures.keyed_series import KeyedSeries, KeyedSeriesTable
from dicesim.core.measures.label_set import LabelSet, LabelSetTable
from dicesim.core.measures.labelled import Labelled, LabelTable
from dicesim.core.measures.outcome import Outcome, OutcomeTable
from dicesim.core.measures.real import Real, RealTable
from dicesim.core.measures.series import Series, SeriesTable
from dicesim.core.measures.table import Cells, MeasureTable
from dicesim.core.measures.tally import Tally, TallyTable

_KINDS: dict[type[Measure], type[MeasureTable]] = {
    Outcome: OutcomeTable,
    Tally: TallyTable,
    Real: RealTable,
    Labelled: LabelTable,
    Keyed: KeyedTable,
    LabelSet: LabelSetTable,
    Series: SeriesTable,
    KeyedSeries: KeyedSeriesTable,
}

MEASURE_CLASSES = {kind.kind: kind for kind in _KINDS}
STORED_CLASSES = {stored.stored_as: stored for kind in _KINDS for stored in kind.stored_classes}
STORED_CLASSES[Batches.stored_as] = Batches


def table_of(cells: Cells) -> MeasureTable:
    """Make the table of one measure's estimates over a whole sweep."""
    return _KINDS[MEASURE_CLASSES[cells.versions[0].kind]](cells)
