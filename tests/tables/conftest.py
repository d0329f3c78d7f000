import anndata
import numpy as np
import pandas as pd
import pytest

from support import run_tool


def _write_manifest(path, ids):
    designs = np.resize(["I", "II"], len(ids))
    columns = {"design": designs, "chrom": "chr1", "pos": 10 * np.arange(1, len(ids) + 1), "island": "Island"}
    pd.DataFrame({"probe_id": ids, **columns}).to_csv(path, sep="\t", index=False)
    return path


@pytest.fixture(scope="session")
def manifest(tmp_path_factory):
    """For the probes cg00000000 to cg00000299."""
    return _write_manifest(tmp_path_factory.mktemp("manifest") / "m.tsv", [f"cg{n:08d}" for n in range(300)])


@pytest.fixture
def betas():
    """Forty probes of three samples, with a gap in the first and the last column and exact ends."""
    values = np.random.default_rng(1).random((40, 3)).round(5)
    values[3, 0] = values[30, 2] = np.nan
    values[4, 1], values[5, 1] = 0, 1
    return pd.DataFrame(values, pd.Index([f"cg{n:08d}" for n in range(40)], name="probe_id"), ["A", "B", "C"])


@pytest.fixture
def save(tmp_path):
    def save(content, name="table.txt"):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(sep="\t", na_rep="NA")
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


class Importer:
    def __init__(self, folder, manifest):
        self.manifest, self.output = manifest, folder / "imported.h5ad"

    def use_probes(self, ids):
        self.manifest = _write_manifest(self.output.with_name("own_manifest.tsv"), list(ids))

    def __call__(self, *arguments):
        """The values as probes x samples. The whole matrix and the messages stay at hand."""
        self.messages = self._run(arguments, 0)
        self.matrix = anndata.read_h5ad(self.output)
        return self.matrix.to_df().T

    def gives(self, expected, *arguments, atol=0):
        found = self(*arguments)
        assert list(found.index) == list(expected.index)
        assert list(found.columns) == list(expected.columns)
        np.testing.assert_allclose(found, expected.to_numpy(np.float32), rtol=0, atol=atol)

    def refusal(self, *arguments, exits=1):
        self.output.unlink(missing_ok=True)
        message = self._run(arguments, exits)
        assert not self.output.exists()
        return message

    def _run(self, arguments, exits):
        common = ("--manifest", self.manifest, "-o", self.output)
        return run_tool("matrix-import", *common, *arguments, exits=exits)


@pytest.fixture
def importer(tmp_path, manifest):
    return Importer(tmp_path, manifest)


@pytest.fixture(params=["whole", "in_pieces"])
def any_block_size(request, monkeypatch):
    """Makes small tables take the paths of large ones: many blocks, buffers and strips."""
    if request.param == "in_pieces":
        monkeypatch.setattr("betamend.formats.tables.reading._BLOCK_BYTES", 101)
        monkeypatch.setattr("betamend.formats.tables.parquet._CELLS_AT_ONCE", 30)
        monkeypatch.setattr("betamend.formats.tables.writing._CELLS_AT_ONCE", 20)
        monkeypatch.setattr("betamend.operations.export._BLOCK_CELLS", 30)
        monkeypatch.setattr("betamend.operations.export._LONGEST_ROW_GROUP", 7)
        monkeypatch.setattr("betamend.operations.export._SAMPLES_PER_READ", 2)
        monkeypatch.setattr("betamend.store.assembly._BUFFERED_CELLS", 50)
        monkeypatch.setattr("betamend.store.assembly._STRIP_SAMPLES", 2)
