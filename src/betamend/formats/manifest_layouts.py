"""What the columns and labels of each kind of manifest mean."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from betamend.formats.spelling import spelling

ROW_NAMES = ""  # R's unnamed first column
MISSING = ("", "NA", "na", "NaN", "nan", "NULL", "null", "*")
OPEN_SEA = "OpenSea"

# Most specific first: of several labels, a probe gets the earliest.
ISLAND_LABELS = ("Island", "N_Shore", "S_Shore", "Shore", "N_Shelf", "S_Shelf", "Shelf", OPEN_SEA)
GENE_GROUPS = ("TSS200", "TSS1500", "5'UTR", "1stExon", "Body", "ExonBnd", "3'UTR")


@dataclass(frozen=True)
class Layout:
    name: str
    telltales: tuple[str, ...]  # any of these columns, with an ID column, identifies the layout
    ids: tuple[str, ...]  # in order of preference
    roles: Mapping[str, str]  # role -> its column names, separated by blanks, in order of preference
    first_position: int = 1
    blank_is_open_sea: bool = False  # even where no probe has a label

    def fits(self, header: Sequence[str]) -> bool:
        names = set(map(spelling, header))
        return all(names.intersection(map(spelling, wanted)) for wanted in (self.telltales, self.ids))

    def columns(self, header: Sequence[str]) -> dict[str, int]:
        """The column number of each role that the header has."""
        found = {role: _numbers(names.split(), header) for role, names in self.roles.items()}
        return {role: numbers[0] for role, numbers in found.items() if numbers}

    def id_columns(self, header: Sequence[str]) -> list[int]:
        return _numbers(self.ids, header)


def _numbers(names: Sequence[str], header: Sequence[str]) -> list[int]:
    present = [spelling(name) for name in header]
    return [present.index(name) for name in map(spelling, names) if name in present]


# Without a `design` column, a probe is type I if it has a colour or a second address.
# A role named after an island label is a column whose filled cells have that label.
LAYOUTS = (
    Layout(
        "Illumina",
        telltales=("Infinium_Design_Type", "AddressA_ID"),
        ids=("IlmnID", "ID", "TargetID", "Probe_ID", ROW_NAMES, "Name"),
        roles={
            "design": "Infinium_Design_Type Infinium_Design",
            "chrom": "CHR",
            "pos": "MAPINFO",
            "island": "Relation_to_UCSC_CpG_Island",
            "Island": "CpG_Island",
            **{label: label for label in ("N_Shore", "S_Shore", "N_Shelf", "S_Shelf")},
            "gene_group": "UCSC_RefGene_Group",
            "n_cpg": "n_cpg",
            "sequence_a": "AlleleA_ProbeSeq",
            "sequence_b": "AlleleB_ProbeSeq",
            "address_a": "AddressA_ID",
            "address_b": "AddressB_ID",
            "color": "Color_Channel",
        },
        blank_is_open_sea=True,
    ),
    Layout(
        "sesame",
        telltales=("CpG_beg",),
        ids=("Probe_ID",),
        roles={
            "design": "designType type",
            "chrom": "CpG_chrm",
            "pos": "CpG_beg",
            "sequence_a": "AlleleA_ProbeSeq ProbeSeq_A",
            "sequence_b": "AlleleB_ProbeSeq ProbeSeq_B",
            "address_a": "address_A",
            "address_b": "address_B",
            "color": "channel",
        },
        first_position=0,
    ),
    Layout(
        "plain",
        telltales=("design",),
        ids=("probe_id", "probe", "ID", "IlmnID", ROW_NAMES),
        roles={
            "design": "design",
            "chrom": "chrom chr chromosome",
            "pos": "pos position",
            **{role: role for role in ("island", "gene_group", "n_cpg", "address_a", "address_b")},
            "color": "color colour",
        },
    ),
    Layout(
        "short sesame",
        telltales=("col",),
        ids=("Probe_ID",),
        roles={"address_a": "U", "address_b": "M", "color": "col"},
    ),
    Layout(
        "Bioconductor",
        telltales=("Type",),
        ids=(ROW_NAMES, "Name", "Probe_ID"),
        roles={
            "design": "Type",
            "chrom": "chr chrom",
            "pos": "pos MAPINFO",
            "island": "Relation_to_Island island",
            "gene_group": "UCSC_RefGene_Group",
            "sequence_a": "ProbeSeqA",
            "sequence_b": "ProbeSeqB",
            "address_a": "AddressA",
            "address_b": "AddressB",
            "color": "Color",
        },
    ),
)


def layout_of(header: Sequence[str]) -> Layout | None:
    return next((layout for layout in LAYOUTS if layout.fits(header)), None)


# Each of the following turns a cell into its label, which is empty for none, or raises KeyError.

_DESIGNS = {"i": "I", "1": "I", "ii": "II", "2": "II"}
_COLORS = {"g": "Grn", "grn": "Grn", "green": "Grn", "r": "Red", "red": "Red", "both": "", "2": ""}
_ISLANDS = {spelling(label): label for label in ISLAND_LABELS} | {"cpgisland": "Island", "sea": OPEN_SEA}
_GENE_GROUPS = {spelling(label): label for label in GENE_GROUPS} | {"exon1": "1stExon"}


def _design(cell: str) -> str:
    return _DESIGNS[spelling(cell.removesuffix(".0")).removeprefix("infinium").removeprefix("type")]


def _chromosome(cell: str) -> str:
    name = re.sub(r"(?i)^chr|\.0$", "", cell)
    name = {"x": "X", "y": "Y", "m": "M", "mt": "M", "multi": "0"}.get(name.lower(), name)
    return "" if name in ("", "0") else f"chr{name}"


def _island(cell: str) -> str:
    labels = [_ISLANDS[part] for part in map(spelling, cell.split(";")) if part]
    return min(labels, key=ISLAND_LABELS.index, default="")


def _gene_group(cell: str) -> str:
    """EPICv2 numbers the exons. Labels of other schemes are kept where no known one stands beside them."""
    parts = [part.strip() for part in cell.split(";") if part.strip()]
    labels = {_GENE_GROUPS.get(spelling(part)) or re.sub(r"(?i)^exon_\d+$", "Body", part) for part in parts}
    return next((label for label in GENE_GROUPS if label in labels), min(labels, default=""))


LABEL_READERS: Mapping[str, tuple[Callable[[str], str], str]] = {  # with what a message says is expected
    "design": (_design, "I or II"),
    "chrom": (_chromosome, "a chromosome"),
    "island": (_island, f"one of {', '.join(ISLAND_LABELS)}"),
    "gene_group": (_gene_group, "a gene group"),
    "color": (lambda cell: _COLORS[cell.lower()], "Grn or Red"),
}
