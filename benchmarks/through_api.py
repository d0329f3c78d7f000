"""What a Python user would write: `through_api JOB THREADS FILE...`."""

import sys

from anndata import read_h5ad

import betamend


def main(job: str, threads: int, files: list[str]) -> None:
    if job == "read":
        betamend.read(files[0], manifest=files[1], threads=threads)
    elif job == "write":
        betamend.write(read_h5ad(files[0]), files[1], threads=threads)
    elif job == "bias":
        betamend.evaluate({"raw": read_h5ad(files[0]), "rcp": read_h5ad(files[1])}, job, threads=threads)
    else:
        betamend.normalize(read_h5ad(files[0]), job, threads=threads).write_h5ad(files[1])


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3:])
