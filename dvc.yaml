# The pipeline, for both engines. docs/pipeline.md explains each stage.
# In a command, @name is that part of params.yaml. `meta` is for Snakemake: see workflow/resources.py.
stages:
  prepare:
    cmd: python -m stages prepare params=@prepare out=results/prepare
    meta: {cpus: 8}
    params: [prepare]
    deps: [results/code/prepare, results/links.txt, "${prepare.source}", "${prepare.labels}", "${prepare.corrections}",
      "${prepare.added}"]
    outs: [results/prepare/audit.json, results/prepare/manifest.jsonl, results/prepare/pictures.json]

  preprocess:
    cmd: python -m stages preprocess params=@preprocess source=@prepare.source added=@prepare.added out=results/preprocess
    meta: {cpus: 8}
    params: [preprocess, preprocess.size, prepare.source, prepare.added]  # DVC's run cache overlooks an unnamed `size`
    deps: [results/code/preprocess, results/links.txt, results/prepare/manifest.jsonl, "${prepare.source}", "${prepare.added}"]
    outs: [results/preprocess/cache, results/preprocess/originals]

  train:
    cmd: python -m stages train params=@train search=results/search/base out=results/models/base out_curves=results/train
    meta: {cpus: 64, gpus: train}
    params: [train]
    deps: [results/code/train, results/links.txt, results/preprocess/cache, results/search/base, "${train.code}",
      "${train.weights}", "${train.teacher.weights}"]
    outs: [results/models/base, results/train]

  profile:
    cmd: python -m stages profile params=@profile model_dir=results/models/base out=results/profile/latency.json
    meta: {alone: true}
    params: [profile]
    deps: [results/code/profile, results/models/base]
    outs: [results/profile/latency.json]

  prune:
    foreach: ${branches.prune}
    do:
      cmd: python -m stages prune params=@${item} model_dir=results/models/base profile=results/profile/latency.json
        needed=results/branches/${key} out=results/models/${key}
      meta: {cpus: 64, gpus: train}
      params: ["${item}"]
      deps: [results/code/prune, results/preprocess/cache, results/models/base, results/profile/latency.json, "results/branches/${key}"]
      outs: ["results/models/${key}"]

  quantize:
    matrix: {variant: "${branches.quantize}"}
    cmd: python -m stages quantize params=@quantize model_dir=results/models/${key} needed=results/branches/${key}-int8
      out=results/models/${key}-int8
    meta: {cpus: 64, gpus: train}
    params: [quantize]
    deps: [results/code/quantize, results/links.txt, results/preprocess/cache, "results/models/${key}",
      "results/branches/${key}-int8", "${quantize.calibration}"]
    outs: ["results/models/${key}-int8"]

  export:
    matrix: {variant: "${branches.export}"}
    cmd: python -m stages export params=@export timings=@search.timings model_dir=results/models/${key} out=results/export/${key}
    params: [export, search.timings]
    deps: [results/code/export, results/links.txt, results/preprocess/cache, "results/models/${key}", "${search.timings}",
      "${export.out_of_scope}"]
    outs: ["results/export/${key}"]

  evaluate:
    matrix: {variant: "${branches.export}"}
    cmd: python -m stages evaluate bundle=results/export/${key} model_dir=results/models/${key} out=results/evaluate/${key}.json
    deps: [results/code/evaluate, results/preprocess/originals, "results/export/${key}", "results/models/${key}"]
    outs: ["results/evaluate/${key}.json", "results/evaluate/${key}.safetensors"]

  benchmark:
    matrix: {variant: "${branches.export}"}
    cmd: python -m stages benchmark params=@benchmark bundle=results/export/${key} base=results/export/base
      out=results/benchmark/${key}.json
    meta: {alone: true}
    params: [benchmark]
    deps: [results/code/benchmark, results/preprocess/originals, "results/export/${key}", results/export/base]
    outs: ["results/benchmark/${key}.json"]

  report:
    cmd: python -m stages report params=@report branches=@branches searched=@search.variants out=results/report
      out_bundle=results/recommended
    meta: {shown: [results/report/index.html, results/report/summary.json], prints: results/report/verdict.txt}
    params: [report, branches, search.variants]
    deps: [results/code/report, results/prepare, results/preprocess, results/models, results/export,
      results/evaluate, results/benchmark, results/review]
    metrics: [results/report/metrics.json]
    outs: [results/report/index.html, results/report/summary.json, results/report/plots, results/report/mistakes.csv,
      results/report/suspects.csv, results/report/audit.json, results/report/verdict.txt, results/recommended]

  # The search, which chooses what train and the other finalists start from.
  probe:
    matrix: {network: "${search.networks}"}
    cmd: python -m stages probe sizes=@search.sizes frozen=@search.frozen samples=@search.images out=results/search/networks/${key}
    params: [search.sizes, search.frozen, search.images]
    deps: [results/code/probe, results/preprocess/cache]
    outs: ["results/search/networks/${key}"]

  teach:
    matrix: {variant: "${search.variants}"}
    cmd: python -m stages teach teacher=@search.teacher unlabelled=@search.unlabelled device=@train.device preprocess=@preprocess
      recipe=results/search/base/teacher.json out=results/search/base/hints
    meta: {cpus: 64, gpus: train}
    params: [search.teacher, search.unlabelled, train.device, preprocess, preprocess.size]
    deps: [results/code/teach, results/links.txt, results/prepare/manifest.jsonl, results/preprocess/cache,
      results/search/base/teacher.json, "${search.unlabelled}"]
    outs: [results/search/base/hints]

  survey:
    matrix: {variant: "${search.variants}"}
    cmd: python -m stages survey networks=@search.networks frozen=@search.frozen threads=@benchmark.threads
      runtime=@export.runtime device=@train.device networks_dir=results/search/networks out=results/search/survey.json
    meta: {cpus: 64, alone: true, gpus: one}
    params: [search.networks, search.frozen, benchmark.threads, export.runtime, train.device]
    deps: [results/code/survey, results/preprocess/cache, results/preprocess/originals, results/search/networks]
    outs: [results/search/survey.json]

  choose:
    matrix: {variant: "${search.variants}"}
    cmd: python -m stages choose params=@search goal=@report epochs=@train.epochs branches=@branches
      networks_dir=results/search/networks survey=results/search/survey.json hints=results/search/base/hints
      out_base=results/search/base/plan.json out_finalists=results/search/finalists out_account=results/benchmark/base.search.json
    meta: {brief: true}
    params: [search, report, train.epochs, branches]
    deps: [results/code/choose, results/search/networks, results/search/survey.json, results/search/base/hints, "${search.timings}"]
    outs: [results/search/base/plan.json, results/search/finalists, results/benchmark/base.search.json]

  finalist:
    matrix: {variant: "${search.finalists}"}
    cmd: python -m stages finalist params=@train plan=results/search/finalists/${key}.json hints=results/search/base/hints
      needed=results/branches/${key} out=results/models/${key} out_curves=results/search/curves/${key}
    meta: {cpus: 64, gpus: train}
    params: [train]
    deps: [results/code/finalist, results/preprocess/cache, "results/search/finalists/${key}.json", results/search/base/hints,
      "results/branches/${key}"]
    outs: ["results/models/${key}", "results/search/curves/${key}"]

  # Further evidence for the report.
  review:
    cmd: python -m stages review params=@review device=@train.device out=results/review
    meta: {cpus: 64, gpus: one}
    params: [review, train.device]
    deps: [results/code/review, results/prepare/manifest.jsonl, results/preprocess/cache, results/preprocess/originals, "${review.bundle}"]
    outs: [results/review/suspects.csv, results/review/review.json]

  scaling:
    matrix: {variant: "${branches.scaling}"}
    cmd: python -m stages scaling params=@scaling model_dir=results/models/${key} out=results/benchmark/${key}.scaling.json
    meta: {cpus: 64, alone: true, gpus: scaling}
    params: [scaling]
    deps: [results/code/scaling, results/preprocess/cache, "results/models/${key}"]
    outs: ["results/benchmark/${key}.scaling.json"]

  code:  # runs first, and writes down what DVC cannot see by itself, such as a hash of each stage's code
    cmd: python -m stages.code
    always_changed: true
    outs: [results/code, results/links.txt, results/branches, results/search/base/teacher.json]
plots:
  - results/train/plots/metrics: {x: step}
  - results/report/plots/variants.csv: {template: scatter, x: latency_ms, y: accuracy, title: Accuracy against latency}
  - results/report/plots/classes.csv: {template: bar_horizontal_sorted, x: f1, y: class, title: F1 by class}
  - results/report/plots/calibration.csv: {x: score, y: right, title: Calibration}
  - results/report/plots/confusion.csv: {template: confusion, x: label, y: answer, title: Confusion}
