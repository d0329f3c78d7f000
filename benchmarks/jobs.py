"""The commands that are timed. A name in braces is a file of the cohort (see cohorts.py)."""

_OUT = "--threads {threads} -o {out}/result"
_RUN = "--manifest {probes} --samples {sheet} --threads {threads} --outdir {out}"
_IDATS = "--manifest {idat_probes} " + _OUT + ".h5ad"
_API = "{python} -m benchmarks.through_api "

JOBS = {
    "copy": "dd if={raw} of={out}/copy bs=4194304",  # the floor: read and write the matrix's bytes
    "rcp": "rcp-normalize {raw} " + _OUT + ".h5ad",
    "bmiq": "bmiq-normalize {raw} " + _OUT + ".h5ad",
    "pbc": "pbc-normalize {raw} " + _OUT + ".h5ad",
    "swan": "swan-normalize {signals} " + _OUT + ".h5ad",
    "pqm": "pqm-normalize {raw} " + _OUT + ".h5ad",
    "pqm-signals": "pqm-normalize {signals} " + _OUT + ".h5ad",
    "manifest": "manifest-import {manifest} -o {out}/probes.h5",
    "pairs": "pair-finder {raw} -o {out}/pairs.h5",
    "idat": "idat-import {idats} " + _IDATS,
    "idat-gz": "idat-import {idats_gz} " + _IDATS,
    "read": "matrix-import {table} --manifest {probes} " + _OUT + ".h5ad",
    "read-gz": "matrix-import {table_gz} --manifest {probes} " + _OUT + ".h5ad",
    "read-corrected": "matrix-import {table_corrected} --manifest {probes} " + _OUT + ".h5ad",
    "write": "matrix-export {five_decimals} " + _OUT + ".tsv",
    "write-gz": "matrix-export {five_decimals} " + _OUT + ".tsv.gz",
    "write-corrected": "matrix-export {rcp} " + _OUT + ".tsv",
    "write-corrected-gz": "matrix-export {rcp} " + _OUT + ".tsv.gz",
    "bias": "evaluate-bias {raw} {rcp} " + _OUT,
    "replicates": "evaluate-replicates {raw} {rcp} " + _OUT,
    "standards": "evaluate-standards {raw} {rcp} --known {known} " + _OUT,
    "signal": "evaluate-signal {raw} {rcp} " + _OUT,
    "report": "qc-report {raw} {rcp} --evaluation {bias} {replicates} {signal} " + _OUT + ".html",
    "split": "matrix-split {raw} --batch-size {batch_size} " + _OUT,
    "merge": "matrix-merge {batches}/*.h5ad " + _OUT + ".h5ad",
    "run": "betamend run {table} " + _RUN,
    "run-idats": "betamend run {idats_gz} --manifest {idat_probes} --threads {threads} --outdir {out}",
    "nextflow": "NXF_CACHE_DIR={out}/cache nextflow -q -log {out}/log run . -work-dir {out}/work "
    "--input {table} --manifest {probes} --samples {sheet} --outdir {out}/results",
    "api-rcp": _API + "rcp {threads} {raw} {out}/result.h5ad",
    "api-bmiq": _API + "bmiq {threads} {raw} {out}/result.h5ad",
    "api-read": _API + "read {threads} {table} {probes}",
    "api-write": _API + "write {threads} {five_decimals} {out}/result.tsv",
    "api-bias": _API + "bias {threads} {raw} {rcp}",
}
