# The pipeline, for both engines. A stage depends on results/code/<stage>, the hash of its code.
# meta.cpus is the most threads that a stage uses; with meta.alone, nothing runs beside it.
# meta.gpus is one, or as many as that section asks for. A meta.brief stage is not sent to Slurm.
# meta.shown lists what goes into `snakemake --report`, and meta.prints ends a run in the terminal.
stages:
  prepare:
    cmd: python -m stages prepare params=@prepare out_audit=results/prepare/audit.json
      out_manifest=results/prepare/manifest.jsonl out_pictures=results/prepare/pictures.json
    meta: {cpus: 8}
    params: [prepare]
    deps: [results/code/prepare, "${prepare.source}", "${prepare.labels}", "${prepare.corrections}", "${prepare.added}",
      results/links.txt]
    outs: [results/prepare/audit.json, results/prepare/manifest.jsonl, results/prepare/pictures.json]

  preprocess:
    cmd: python -m stages preprocess params=@preprocess source=@prepare.source added=@prepare.added
      manifest=results/prepare/manifest.jsonl out_cache=results/preprocess/cache out_originals=results/preprocess/originals
    meta: {cpus: 8}
    params: [preprocess, preprocess.size, prepare.source, prepare.added]  # DVC's run cache overlooks an unnamed `size`
    deps: [results/code/preprocess, results/prepare/manifest.jsonl, "${prepare.source}", "${prepare.added}", results/links.txt]
    outs: [results/preprocess/cache, results/preprocess/originals]

  train:
    cmd: python -m stages train params=@train plan=@search.plan cache_dir=results/preprocess/cache
      out=results/models/base out_curves=results/train
    meta: {cpus: 64, gpus: train}
    params: [train, search.plan]
    deps: [results/code/train, results/preprocess/cache, "${search.plan}", "${train.code}", "${train.weights}",
      "${train.teacher.weights}", results/links.txt]
    outs: [results/models/base, results/train]

  profile:
    cmd: python -m stages profile params=@profile model_dir=results/models/base out=results/profile/latency.json
    meta: {cpus: 1, alone: true}
    params: [profile]
    deps: [results/code/profile, results/models/base]
    outs: [results/profile/latency.json]

  prune:
    foreach: ${branches.prune}
    do:
      cmd: python -m stages prune params=@${item} model_dir=results/models/base cache_dir=results/preprocess/cache
        profile=results/profile/latency.json needed=results/branches/${key} out=results/models/${key}
      meta: {cpus: 64, gpus: train}
      params: ["${item}"]
      deps: [results/code/prune, results/models/base, results/preprocess/cache, results/profile/latency.json,
        "results/branches/${key}"]
      outs: ["results/models/${key}"]

  quantize:
    foreach: ${branches.quantize}
    do:
      cmd: python -m stages quantize params=@quantize model_dir=results/models/${item} cache_dir=results/preprocess/cache
        needed=results/branches/${item}-int8 out=results/models/${item}-int8
      meta: {cpus: 64, gpus: train}
      params: [quantize]
      deps: [results/code/quantize, "results/models/${item}", results/preprocess/cache, "results/branches/${item}-int8",
        "${quantize.calibration}", results/links.txt]
      outs: ["results/models/${item}-int8"]

  export:
    foreach: ${branches.export}
    do:
      cmd: python -m stages export params=@export model_dir=results/models/${item} cache_dir=results/preprocess/cache
        timings=@search.timings out=results/export/${item}
      meta: {cpus: 1}
      params: [export, search.timings]
      deps: [results/code/export, "results/models/${item}", results/preprocess/cache, "${search.timings}",
        "${export.out_of_scope}", results/links.txt]
      outs: ["results/export/${item}"]

  evaluate:
    foreach: ${branches.export}
    do:
      cmd: python -m stages evaluate bundle=results/export/${item} model_dir=results/models/${item}
        originals=results/preprocess/originals out=results/evaluate/${item}.json out_outputs=results/evaluate/${item}.safetensors
      meta: {cpus: 1}
      deps: [results/code/evaluate, "results/export/${item}", "results/models/${item}", results/preprocess/originals]
      outs: ["results/evaluate/${item}.json", "results/evaluate/${item}.safetensors"]

  benchmark:
    foreach: ${branches.export}
    do:
      cmd: python -m stages benchmark params=@benchmark bundle=results/export/${item} base=results/export/base
        originals=results/preprocess/originals out=results/benchmark/${item}.json
      meta: {cpus: 1, alone: true}
      params: [benchmark]
      deps: [results/code/benchmark, "results/export/${item}", results/export/base, results/preprocess/originals]
      outs: ["results/benchmark/${item}.json"]

  report:
    cmd: python -m stages report params=@report branches=@branches searched=@search.variants
      prepared=results/prepare preprocessed=results/preprocess curves=results/train models=results/models
      bundles=results/export evaluations=results/evaluate benchmarks=results/benchmark reviewed=results/review
      out_summary=results/report/summary.json out_page=results/report/index.html out_plots=results/report/plots
      out_mistakes=results/report/mistakes.csv out_verdict=results/report/verdict.txt out_bundle=results/recommended
    meta: {cpus: 1, shown: [results/report/index.html, results/report/summary.json], prints: results/report/verdict.txt}
    params: [report, branches, search.variants]
    deps: [results/code/report, results/prepare, results/preprocess, results/train, results/models, results/export,
      results/evaluate, results/benchmark, results/review]
    metrics: [results/report/summary.json]
    outs: [results/report/index.html, results/report/plots, results/report/mistakes.csv, results/report/verdict.txt,
      results/recommended]

  # The search, which chooses what train and the other finalists start from.
  probe:
    foreach: ${search.networks}
    do:
      cmd: python -m stages probe sizes=@search.sizes frozen=@search.frozen samples=@search.images
        cache_dir=results/preprocess/cache out=results/search/networks/${item}
      meta: {cpus: 1}
      params: [search.sizes, search.frozen, search.images]
      deps: [results/code/probe, results/preprocess/cache]
      outs: ["results/search/networks/${item}"]

  teach:
    foreach: ${search.variants}
    do:
      cmd: python -m stages teach teacher=@search.teacher unlabelled=@search.unlabelled train=@${search.teacher_reads}
        preprocess=@preprocess manifest=results/prepare/manifest.jsonl cache_dir=results/preprocess/cache
        out=results/search/base/hints
      meta: {cpus: 64, gpus: train}
      params: [search.teacher, search.unlabelled, "${search.teacher_reads}", preprocess, preprocess.size]
      deps: [results/code/teach, results/prepare/manifest.jsonl, results/preprocess/cache, "${search.unlabelled}",
        results/links.txt]
      outs: [results/search/base/hints]

  survey:
    foreach: ${search.variants}
    do:
      cmd: python -m stages survey networks=@search.networks frozen=@search.frozen threads=@benchmark.threads
        runtime=@export.runtime device=@train.device networks_dir=results/search/networks cache_dir=results/preprocess/cache
        originals=results/preprocess/originals out=results/search/survey.json
      meta: {cpus: 64, alone: true, gpus: one}
      params: [search.networks, search.frozen, benchmark.threads, export.runtime, train.device]
      deps: [results/code/survey, results/search/networks, results/preprocess/cache, results/preprocess/originals]
      outs: [results/search/survey.json]

  choose:
    foreach: ${search.variants}
    do:
      cmd: python -m stages choose params=@search goal=@report epochs=@train.epochs branches=@branches
        networks_dir=results/search/networks survey=results/search/survey.json hints=results/search/base/hints
        out_base=results/search/base/plan.json out_finalists=results/search/finalists out_account=results/benchmark/base.search.json
      meta: {cpus: 1, brief: true}
      params: [search, report, train.epochs, branches]
      deps: [results/code/choose, results/search/networks, results/search/survey.json, results/search/base/hints, "${search.timings}"]
      outs: [results/search/base/plan.json, results/search/finalists, results/benchmark/base.search.json]

  finalist:
    foreach: ${search.finalists}
    do:
      cmd: python -m stages finalist params=@train plan=results/search/finalists/${item}.json hints=results/search/base/hints
        cache_dir=results/preprocess/cache needed=results/branches/${item} out=results/models/${item}
        out_curves=results/search/curves/${item}
      meta: {cpus: 64, gpus: train}
      params: [train]
      deps: [results/code/finalist, "results/search/finalists/${item}.json", results/search/base/hints, results/preprocess/cache,
        "results/branches/${item}"]
      outs: ["results/models/${item}", "results/search/curves/${item}"]

  # Further evidence for the report.
  review:
    cmd: python -m stages review params=@review device=@train.device manifest=results/prepare/manifest.jsonl
      cache_dir=results/preprocess/cache originals=results/preprocess/originals out=results/review/suspects.csv
      out_account=results/review/review.json
    meta: {cpus: 64, gpus: one}
    params: [review, train.device]
    deps: [results/code/review, results/prepare/manifest.jsonl, results/preprocess/cache, results/preprocess/originals,
      "${review.bundle}"]
    outs: [results/review/suspects.csv, results/review/review.json]

  scaling:
    foreach: ${branches.scaling}
    do:
      cmd: python -m stages scaling params=@scaling model_dir=results/models/${item} cache_dir=results/preprocess/cache
        out=results/benchmark/${item}.scaling.json
      meta: {cpus: 64, alone: true, gpus: scaling}
      params: [scaling]
      deps: [results/code/scaling, "results/models/${item}", results/preprocess/cache]
      outs: ["results/benchmark/${item}.scaling.json"]

  # What DVC cannot see by itself: the installed code, linked folders, and variants that nothing needs.
  code:
    cmd: python -m stages.code
    always_changed: true
    outs: [results/code, results/links.txt]

  branches:
    cmd: python -m stages branches params=@branches finalists=@search.finalists out=results/branches
    meta: {cpus: 1, brief: true}
    params: [branches, search.finalists]
    deps: [results/code/branches]
    outs: [results/branches]

plots:
  - results/train/plots/metrics: {x: step}
  - results/report/plots/variants.csv: {template: scatter, x: latency_ms, y: accuracy, title: Accuracy against latency}
  - results/report/plots/classes.csv: {template: bar_horizontal_sorted, x: f1, y: class, title: F1 by class}
  - results/report/plots/calibration.csv: {x: score, y: right, title: Calibration}
  - results/report/plots/confusion.csv: {template: confusion, x: label, y: answer, title: Confusion}
