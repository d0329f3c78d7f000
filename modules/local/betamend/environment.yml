# Every module links to this file, so they share one environment. The versions are those in uv.lock.
channels:
  - conda-forge
dependencies:
  - python=3.13
  - pip
  - pip:
      - fastexcel==0.22.0
      - h5py==3.16.0
      - isal==1.9.1
      - jinja2==3.1.6
      - matplotlib==3.11.2
      - numpy==2.6.0
      - orjson==3.13.0
      - pandas==3.1.2
      - polars==2.2.0
      - pooch==1.9.0
      - scipy==1.18.1
      - tqdm==4.70.2
      # Nextflow reuses an environment until this file changes, so it names the release: betamend:1.0.0
      - ../../.. # betamend itself, from this checkout
