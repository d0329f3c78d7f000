"""What the columns of a table hold, judged by their names and the first rows."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise
from pathlib import Path

from betamend.errors import BetamendError, some_of
from betamend.formats.tables.cells import number_in
from betamend.names import storable


class Role(StrEnum):
    BETA = "beta values"
    METH = "methylated signals"
    UNMETH = "unmethylated signals"
    DETECTION = "detection p-values"


SIGNAL_ROLES = (Role.METH, Role.UNMETH)

PROBE_ID = re.compile(r"(?:cg\d+|ch\.\w+\.\d+[FR]?|rs\d{4,}|(?:mu|rp)\d{7,}|ctl_\d+|nv-GRC[\w-]+)(?:_\w+)?")
FRACTION = r"(?m)^0[.,]\d+$"
ID_NAME = re.compile(r"(?i)(probe|target|ilmn|cpg|site)?[ ._]?id([ ._]ref)?|probe|composite element ref")

# A column's name is its sample's and one of these endings. A tilde stands for any joint, or none.
_ENDINGS = {
    Role.UNMETH: "(signal~)?un~methylated(~signal)?(~intensity)?|unmeth|signal~a",
    Role.METH: "(signal~)?methylated(~signal)?(~intensity)?|(?<![a-z])meth|signal~b",
    Role.DETECTION: r"((detection|dection|det)~p(~val(ue)?s?)?|(?<![a-z])p~val(ue)?s?)(\.+\d+)?",
    Role.BETA: "avg~beta|beta~values?",
    None: "intensity|avg~nbeads~[ab]|bead~stderr~[ab]",
}
_ROLE_NAME = re.compile(
    "(?is)(?P<sample>.*?)[ ._:-]{0,3}(?:{})".replace(
        "{}", "|".join(f"(?P<{role.name if role else 'OTHER'}>{end})" for role, end in _ENDINGS.items())
    ).replace("~", "[ ._-]?")
)
# Annotation that would pass for a sample, because its first rows hold whole numbers or next to nothing.
_ANNOTATION = re.compile(
    r"(?i)index|__index_level_\d+__|chr(om(osome)?)?(_(3\d|hg\d+))?|pos(ition)?|start|end|mapinfo|strand"
    r"|(genomic_)?coordinate(_\d+)?|genome_build|(probeid|address)_?[ab](_id)?|snp|probe_snps(_10)?"
    r"|(gene_?)?(symbol|name|type|group)|gene|(infinium_)?design(_type)?|island|feature_type"
    r"|cgi_?(coordinate|position)?|transcript_id|distana?ce\w*"  # a GenomeStudio annotation has "Distanace"
    r"|random_loci|methyl27_loci|ucsc_.*|relation_to_.*|phantom|dmr|enhancer|hmm_island|regulatory_.*|dhs"
    r"|allele[ab]_probeseq|next_base|color_channel"
)
_FRACTIONAL_ANNOTATION = re.compile(r"(?i)minor.?allele.?freq\w*")
_FILE_ENDING = re.compile(r"(?i)(\.methylation_array\..*|\.(txt|tsv|csv|xlsx|parquet))?(\.gz|\.zip)?$")


@dataclass(frozen=True)
class Columns:
    label: int  # the column that names the rows
    names: list[str]  # of the samples, or of the probes if the samples are in rows
    of: Mapping[Role, list[int]]  # for each name its column; -1 where a sample has no p-values
    samples_in_rows: bool
    unused: list[str]
    doubtful: Sequence[int] = ()  # unused, but perhaps samples whose first values are missing


def holds_probes(cells: Sequence[str]) -> bool:
    """Whether a header names probes, which makes each row a sample."""
    some = cells[:: len(cells) // 100 + 1]
    return 2 * sum(map(bool, map(PROBE_ID.fullmatch, some))) >= max(len(some), 2) and not holds_values(some)


def holds_values(cells: Sequence[str]) -> bool:
    """Whether a line has numbers, or marks for missing ones, after its first cell."""
    return any(cell and number_in(cell) is not None for cell in cells[1:])


def assign_columns(
    path: Path,
    header: list[str],
    rows: Sequence[Sequence[str]],
    *,
    expected: Role | None,
    samples_in_rows: bool,
) -> Columns:
    """`rows` are as long as the header. `expected` says what plain columns hold, where the user has told."""
    if samples_in_rows or holds_probes(header):
        return _probe_columns(header, rows, expected or Role.BETA)
    cells = list(zip(*rows, strict=True))
    label = _label_column(header, cells)
    found: dict[Role | None, list[tuple[str, int]]] = {role: [] for role in (*Role, None)}
    plain = []
    for column, name in enumerate(header):
        if column == label or _is_annotation(name, cells[column], before_label=column < label):
            continue
        if not name:
            raise BetamendError(f"{path}: column {column + 1} has values but no name; name its sample")
        if match := _ROLE_NAME.fullmatch(name):
            found[Role.__members__.get(str(match.lastgroup))].append((match["sample"], column))
        else:
            plain.append((name, column))

    # Control DNAs have names such as "fully methylated". Signals are known by their size as well.
    signals = [column for role in (*SIGNAL_ROLES, None) for _, column in found[role]]
    large = any((number_in(cell) or 0) > 1 for column in signals for cell in cells[column])
    are_signals = not plain if expected in SIGNAL_ROLES else large and not expected
    if not (are_signals and (found[Role.METH] or found[Role.UNMETH])):
        plain = sorted([*plain, *((header[column], column) for column in signals)], key=lambda pair: pair[1])
        found[Role.METH], found[Role.UNMETH] = [], []
    # Beside names such as `S1.AVG_Beta`, plain columns are annotation unless they hold most of the values.
    if found[Role.BETA] and sum(_are_fractions(cells[column]) for _, column in plain) > len(found[Role.BETA]):
        plain = sorted([*plain, *((header[c], c) for _, c in found[Role.BETA])], key=lambda pair: pair[1])
        found[Role.BETA] = []
    if not found[Role.BETA]:
        found[expected or Role.BETA] += plain

    names, of = _pair_up(path, found, expected)
    if len(names) == 1 and names[0].lower() in ("", "beta", "value"):
        names = [sample_named_by(path)]
    used = {label, *(column for columns in of.values() for column in columns)}
    unused = {column: name for column, name in enumerate(header) if name and column not in used}
    doubtful = [c for c, name in unused.items() if _may_be_sample(name, cells[c])]
    return Columns(label, names, of, False, list(unused.values()), doubtful)


def hidden_sample(path: Path, name: str, value: str, place: str) -> BetamendError:
    """For a `doubtful` column in which a `FRACTION` turns up."""
    return BetamendError(
        f"{path}: {name!r} looks like annotation, but has the value {value} in {place}; if it is a sample, "
        "write NA for its missing values or rename it, and otherwise remove the column"
    )


def sample_named_by(path: Path) -> str:
    """The name of the one sample in a file that does not name it."""
    barcode = re.search(r"TCGA(-[0-9A-Z]+){6}", path.name)
    return barcode[0] if barcode else storable(_FILE_ENDING.sub("", path.name) or path.name)


def _label_column(header: list[str], cells: Sequence[Sequence[str]]) -> int:
    """The column of probe IDs. Of several, the most specific: EPICv2's names repeat, but its IDs do not."""
    holding = [column for column, texts in enumerate(cells) if any(map(PROBE_ID.fullmatch, texts))]
    named = [column for column, name in enumerate(header) if ID_NAME.fullmatch(name)]
    if holding:
        return max(holding, key=lambda column: ("_" in cells[column][0], column in named))
    return next((column for column in (*named, *range(len(header))) if _is_text(cells[column])), 0)


def _is_text(cells: Sequence[str]) -> bool:
    return any(number_in(cell) is None for cell in cells) and not _has_numbers(cells)


def _may_be_sample(name: str, cells: Sequence[str]) -> bool:
    """Whether only its words or only its name made it annotation, with no number to tell by."""
    if _has_numbers(cells) or _FRACTIONAL_ANNOTATION.fullmatch(name):
        return False
    return _is_text(cells) != bool(_ANNOTATION.fullmatch(name))


def _has_numbers(cells: Sequence[str]) -> bool:
    return any(number is not None and number == number for number in map(number_in, cells))


def _are_fractions(cells: Sequence[str]) -> bool:
    return any(0 < (number_in(cell) or 0) < 1 for cell in cells)


def _is_annotation(name: str, cells: Sequence[str], *, before_label: bool) -> bool:
    # A stray word may stand in a sample, and `5%` is a mistyped number: both get an error later.
    words = _is_text(cells) and sum(cell[:1].isalpha() for cell in cells) > 2
    if words or PROBE_ID.fullmatch(cells[0]) or _FRACTIONAL_ANNOTATION.fullmatch(name):
        return True
    if name.lower().endswith("_maf"):  # a minor allele's frequency, unless it is above one half
        return not any((number_in(cell) or 0) > 0.5 for cell in cells)
    counting = all(map(str.isdecimal, cells)) and all(float(a) < float(b) for a, b in pairwise(cells))
    if before_label and (not name or (counting and not _ROLE_NAME.fullmatch(name))):  # row numbers
        return True
    if _ANNOTATION.fullmatch(name):
        return not any((number_in(cell) or 0) % 1 > 0 for cell in cells)
    return not (name or any(cells))


def _pair_up(
    path: Path, found: Mapping[Role | None, list[tuple[str, int]]], expected: Role | None
) -> tuple[list[str], dict[Role, list[int]]]:
    """Choose signals where every sample has them, else beta values, and find each sample's columns."""
    for role in Role:
        counts = Counter(sample for sample, _ in found[role] if sample or role is not Role.DETECTION)
        if repeated := [sample for sample, count in counts.items() if count > 1]:
            raise BetamendError(
                f"{path}: repeated sample names: {some_of(repeated, len(repeated))}; each needs its own"
            )
    meth, unmeth = dict(found[Role.METH]), dict(found[Role.UNMETH])
    if expected or len(found[Role.BETA]) > max(len(meth), len(unmeth)):
        roles: Sequence[Role] = [expected or Role.BETA]
    elif lone := sorted(meth.keys() ^ unmeth.keys()):
        raise BetamendError(
            f"{path}: only one of the two signals is there for {some_of(lone, len(lone))}; "
            "if the other is in a second file, give the two with --meth and --unmeth"
        )
    else:
        roles = SIGNAL_ROLES
    if not (names := [sample for sample, _ in found[roles[0]]]):
        raise BetamendError(f"{path}: no samples: no column holds {expected or 'beta values or signals'}")
    of = {role: list(map(dict(found[role]).__getitem__, names)) for role in roles}
    if found[Role.DETECTION]:
        of[Role.DETECTION] = _detection_columns(names, of[roles[0]], found[Role.DETECTION])
    return names, of


def _detection_columns(names: list[str], columns: list[int], detection: list[tuple[str, int]]) -> list[int]:
    """A column of p-values belongs to the sample that it names, or else to the one on its left."""
    named = dict(detection)
    unnamed = {column for sample, column in detection if not sample}
    taken = set(columns)

    def column_of(name: str, column: int) -> int:
        short = re.sub(r"(?i)^sample[ ._]|[ ._-]beta$", "", name)
        beside = next((column + step for step in (1, 2) if column + step in unnamed), -1)
        return named.get(name, named.get(short, beside if column + 1 not in taken else -1))

    return list(map(column_of, names, columns))


def _probe_columns(header: list[str], rows: Sequence[Sequence[str]], role: Role) -> Columns:
    """Samples in rows. Columns that are no probes, such as age, are left out."""
    known = holds_probes(header)
    others = [c for c, name in enumerate(header) if not (PROBE_ID.fullmatch(name) if known else c and name)]
    label = others[0] if others else 0
    row_numbers = [row[label] for row in rows] in ([str(n + s) for n in range(len(rows))] for s in (0, 1))
    if row_numbers and not header[label] and len(others) > 1 and header[others[1]]:
        label = others[1]
    probes = sorted(set(range(len(header))) - {label, *others})
    unused = [header[column] for column in others if header[column] and column != label]
    return Columns(label, [header[column] for column in probes], {role: probes}, True, unused)
