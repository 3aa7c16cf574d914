# The pipeline, for both engines. A stage's deps are its inputs, then the folders of its code:
# the core's, the task's, and those of the task that it builds on.
# meta.cpus is the most threads that a stage uses; with meta.alone, nothing runs beside it.
# meta.gpus is one, or as many as that section asks for. A meta.brief stage is not sent to Slurm.
# meta.shown lists what goes into `snakemake --report`, and meta.prints ends a run in the terminal.
stages:
  watch:
    foreach: ${prepare.watch}
    do:
      cmd: python -m stages watch source=@prepare.source labels=@prepare.labels code=@train.code weights=@train.weights
        unlabelled=@search.unlabelled calibration=@quantize.calibration added=@prepare.added
        scope=@export.out_of_scope out=results/links.txt
      meta: {cpus: 1, brief: true}
      always_changed: true  # DVC does not look into links to folders
      params: [prepare.source, prepare.labels, train.code, train.weights, search.unlabelled, quantize.calibration,
        prepare.added, export.out_of_scope]
      outs: [results/links.txt]
      deps: ["${prepare.source}", "${prepare.labels}", "${train.code}", "${train.weights}", "${search.unlabelled}",
        "${quantize.calibration}", "${prepare.added}", "${export.out_of_scope}",
        stages/watch.py, paddleline/workspace/links.py, paddleline/sources]

  prepare:
    cmd: python -m stages prepare params=@prepare out_audit=results/prepare/audit.json
      out_manifest=results/prepare/manifest.jsonl out_pictures=results/prepare/pictures.json
    meta: {cpus: 8}
    params: [prepare]
    outs: [results/prepare/audit.json, results/prepare/manifest.jsonl, results/prepare/pictures.json]
    deps: ["${prepare.source}", "${prepare.labels}", "${prepare.corrections}", "${prepare.added}", "${prepare.watched}",
      stages/prepare.py, paddleline/config, paddleline/data, paddleline/sources, paddleline/labels,
      paddleline/vision/images, paddleline/vision/labels, paddleline/vision/drawing.py, paddleline/spreadsheet.py,
      paddleline/vision/clips,
      paddleline/outputs.py,
      "paddleline/tasks/${prepare.task}/labels",
      "paddleline/tasks/${prepare.builds_on}/labels"]

  preprocess:
    cmd: python -m stages preprocess params=@preprocess source=@prepare.source added=@prepare.added
      manifest=results/prepare/manifest.jsonl out_cache=results/preprocess/cache
      out_originals=results/preprocess/originals
    meta: {cpus: 8}
    params: [preprocess, preprocess.size, prepare.source, prepare.added]  # DVC's run cache overlooks an unnamed `size`
    outs: [results/preprocess/cache, results/preprocess/originals]
    deps: ["${prepare.source}", "${prepare.added}", "${prepare.watched}", results/prepare/manifest.jsonl,
      stages/preprocess.py, paddleline/config, paddleline/data, paddleline/sources, paddleline/models,
      paddleline/vision/images,
      paddleline/vision/clips, paddleline/classes/data,
      paddleline/outputs.py,
      "paddleline/tasks/${prepare.task}/data",
      "paddleline/tasks/${prepare.builds_on}/data"]

  branches:
    cmd: python -m stages branches params=@branches finalists=@search.finalists out=results/branches
    meta: {cpus: 1, brief: true}
    params: [branches, search.finalists]
    outs: [results/branches]
    deps: [stages/branches.py, paddleline/config]

  probe:
    foreach: ${search.networks}
    do:
      cmd: python -m stages probe sizes=@search.sizes frozen=@search.frozen samples=@search.images
        cache_dir=results/preprocess/cache out=results/search/networks/${item}
      meta: {cpus: 1}
      params: [search.sizes, search.frozen, search.images]
      outs: ["results/search/networks/${item}"]
      deps: [results/preprocess/cache,
        stages/probe.py, paddleline/config, paddleline/data, paddleline/sources, paddleline/models, paddleline/kernels,
        paddleline/training, paddleline/compress/quantize, paddleline/search/candidates, paddleline/vision/backbones,
        paddleline/vision/images,
        paddleline/vision/clips, paddleline/classes/data, paddleline/classes/metric, paddleline/classes/model,
        paddleline/outputs.py,
        "paddleline/tasks/${prepare.task}/data", "paddleline/tasks/${prepare.task}/metric",
        "paddleline/tasks/${prepare.task}/model", "paddleline/tasks/${prepare.task}/search",
        "paddleline/tasks/${prepare.builds_on}/data", "paddleline/tasks/${prepare.builds_on}/metric",
        "paddleline/tasks/${prepare.builds_on}/model", "paddleline/tasks/${prepare.builds_on}/search"]

  teach:
    foreach: ${search.variants}
    do:
      cmd: python -m stages teach teacher=@search.teacher unlabelled=@search.unlabelled train=@${search.teacher_reads}
        preprocess=@preprocess manifest=results/prepare/manifest.jsonl cache_dir=results/preprocess/cache
        out=results/search/base/hints
      meta: {cpus: 64, gpus: train}
      params: [search.teacher, search.unlabelled, "${search.teacher_reads}", preprocess, preprocess.size]
      outs: [results/search/base/hints]
      deps: ["${search.unlabelled}", "${prepare.watched}", results/prepare/manifest.jsonl, results/preprocess/cache,
        stages/teach.py, paddleline/config, paddleline/data, paddleline/sources, paddleline/models, paddleline/kernels,
        paddleline/labels, paddleline/deploy, paddleline/spreadsheet.py, paddleline/classes/inference,
        paddleline/vision/inference.py, paddleline/vision/drawing.py,
        "paddleline/tasks/${prepare.task}/inference", "paddleline/tasks/${prepare.builds_on}/inference",
        paddleline/training, paddleline/compress/quantize, paddleline/search/candidates, paddleline/vision/backbones,
        paddleline/vision/images,
        paddleline/vision/clips, paddleline/classes/data, paddleline/classes/metric, paddleline/classes/model,
        paddleline/outputs.py,
        "paddleline/tasks/${prepare.task}/data", "paddleline/tasks/${prepare.task}/metric",
        "paddleline/tasks/${prepare.task}/model", "paddleline/tasks/${prepare.task}/search",
        "paddleline/tasks/${prepare.builds_on}/data", "paddleline/tasks/${prepare.builds_on}/metric",
        "paddleline/tasks/${prepare.builds_on}/model", "paddleline/tasks/${prepare.builds_on}/search"]

  survey:
    foreach: ${search.variants}
    do:
      cmd: python -m stages survey networks=@search.networks frozen=@search.frozen threads=@benchmark.threads
        runtime=@export.runtime device=@train.device networks_dir=results/search/networks cache_dir=results/preprocess/cache
        originals=results/preprocess/originals out=results/search/survey.json
      meta: {cpus: 64, alone: true, gpus: one}
      params: [search.networks, search.frozen, benchmark.threads, export.runtime, train.device]
      outs: [results/search/survey.json]
      deps: [results/search/networks, results/preprocess/cache, results/preprocess/originals,
        stages/survey.py, paddleline/config, paddleline/data, paddleline/sources, paddleline/models, paddleline/kernels,
        paddleline/training, paddleline/measure, paddleline/compress/quantize, paddleline/search/candidates,
        paddleline/vision/backbones, paddleline/vision/images,
        paddleline/vision/clips, paddleline/classes/data, paddleline/classes/metric, paddleline/classes/model,
        paddleline/outputs.py,
        "paddleline/tasks/${prepare.task}/data", "paddleline/tasks/${prepare.task}/metric",
        "paddleline/tasks/${prepare.task}/model", "paddleline/tasks/${prepare.task}/search",
        "paddleline/tasks/${prepare.builds_on}/data", "paddleline/tasks/${prepare.builds_on}/metric",
        "paddleline/tasks/${prepare.builds_on}/model", "paddleline/tasks/${prepare.builds_on}/search"]

  choose:
    foreach: ${search.variants}
    do:
      cmd: python -m stages choose params=@search goal=@report epochs=@train.epochs branches=@branches
        networks_dir=results/search/networks survey=results/search/survey.json hints=results/search/base/hints
        out_base=results/search/base/plan.json out_finalists=results/search/finalists
        out_account=results/benchmark/base.search.json
      meta: {cpus: 1, brief: true}
      params: [search, report, train.epochs, branches]
      outs: [results/search/base/plan.json, results/search/finalists, results/benchmark/base.search.json]
      deps: ["${search.timings}", results/search/networks, results/search/survey.json, results/search/base/hints,
        stages/choose.py, paddleline/config, paddleline/measure/params.py, paddleline/search]

  finalist:
    foreach: ${search.finalists}
    do:
      cmd: python -m stages finalist params=@train plan=results/search/finalists/${item}.json hints=results/search/base/hints
        cache_dir=results/preprocess/cache needed=results/branches/${item} out=results/models/${item}
        out_curves=results/search/curves/${item}
      meta: {cpus: 64, gpus: train}
      params: [train]
      outs: ["results/models/${item}", "results/search/curves/${item}"]
      deps: ["results/search/finalists/${item}.json", results/search/base/hints, results/preprocess/cache,
        "results/branches/${item}",
        stages/finalist.py, paddleline/config, paddleline/data, paddleline/models, paddleline/kernels, paddleline/training,
        paddleline/vision/backbones, paddleline/vision/images,
        paddleline/vision/clips, paddleline/classes/data, paddleline/classes/metric, paddleline/classes/model,
        "paddleline/tasks/${prepare.task}/data", "paddleline/tasks/${prepare.task}/metric",
        "paddleline/tasks/${prepare.task}/model",
        "paddleline/tasks/${prepare.builds_on}/data", "paddleline/tasks/${prepare.builds_on}/metric",
        "paddleline/tasks/${prepare.builds_on}/model"]

  train:
    cmd: python -m stages train params=@train plan=@search.plan cache_dir=results/preprocess/cache
      out=results/models/base out_curves=results/train
    meta: {cpus: 64, gpus: train}
    params: [train, search.plan]
    outs: [results/models/base, results/train]
    deps: ["${search.plan}", "${train.code}", "${train.weights}", "${train.teacher.weights}", "${prepare.watched}",
      results/preprocess/cache,
      stages/train.py, paddleline/config, paddleline/data, paddleline/models, paddleline/kernels, paddleline/training,
      paddleline/vision/backbones, paddleline/vision/images,
      paddleline/vision/clips, paddleline/classes/data, paddleline/classes/metric, paddleline/classes/model,
      "paddleline/tasks/${prepare.task}/data", "paddleline/tasks/${prepare.task}/metric",
      "paddleline/tasks/${prepare.task}/model",
      "paddleline/tasks/${prepare.builds_on}/data", "paddleline/tasks/${prepare.builds_on}/metric",
      "paddleline/tasks/${prepare.builds_on}/model"]

  profile:
    cmd: python -m stages profile params=@profile model_dir=results/models/base out=results/profile/latency.json
    meta: {cpus: 1, alone: true}
    params: [profile]
    outs: [results/profile/latency.json]
    deps: [results/models/base,
      stages/profile.py, paddleline/config, paddleline/data, paddleline/models, paddleline/kernels, paddleline/training,
      paddleline/measure, paddleline/compress/prune, paddleline/compress/quantize, paddleline/vision/backbones,
      paddleline/vision/images,
      paddleline/vision/clips, paddleline/classes/data, paddleline/classes/metric, paddleline/classes/model,
      "paddleline/tasks/${prepare.task}/data", "paddleline/tasks/${prepare.task}/metric",
      "paddleline/tasks/${prepare.task}/model",
      "paddleline/tasks/${prepare.builds_on}/data", "paddleline/tasks/${prepare.builds_on}/metric",
      "paddleline/tasks/${prepare.builds_on}/model"]

  prune:
    foreach: ${branches.prune}
    do:
      cmd: python -m stages prune params=@${item} model_dir=results/models/base cache_dir=results/preprocess/cache
        profile=results/profile/latency.json needed=results/branches/${key} out=results/models/${key}
      meta: {cpus: 64, gpus: train}
      params: ["${item}"]
      outs: ["results/models/${key}"]
      deps: [results/models/base, results/preprocess/cache, results/profile/latency.json, "results/branches/${key}",
        stages/prune.py, paddleline/config, paddleline/data, paddleline/models, paddleline/kernels, paddleline/training,
        paddleline/compress/prune, paddleline/vision/backbones, paddleline/vision/images,
        paddleline/vision/clips, paddleline/classes/data, paddleline/classes/metric, paddleline/classes/model,
        "paddleline/tasks/${prepare.task}/data", "paddleline/tasks/${prepare.task}/metric",
        "paddleline/tasks/${prepare.task}/model",
        "paddleline/tasks/${prepare.builds_on}/data", "paddleline/tasks/${prepare.builds_on}/metric",
        "paddleline/tasks/${prepare.builds_on}/model"]

  quantize:
    foreach: ${branches.quantize}
    do:
      cmd: python -m stages quantize params=@quantize model_dir=results/models/${item} cache_dir=results/preprocess/cache
        needed=results/branches/${item}-int8 out=results/models/${item}-int8
      meta: {cpus: 64, gpus: train}
      params: [quantize]
      outs: ["results/models/${item}-int8"]
      deps: ["results/models/${item}", results/preprocess/cache, "${quantize.calibration}", "${prepare.watched}",
        "results/branches/${item}-int8",
        stages/quantize.py, paddleline/config, paddleline/data, paddleline/sources, paddleline/models, paddleline/kernels,
        paddleline/training, paddleline/compress/quantize, paddleline/vision/backbones, paddleline/vision/images,
        paddleline/vision/clips, paddleline/classes/data, paddleline/classes/metric, paddleline/classes/model,
        paddleline/outputs.py,
        "paddleline/tasks/${prepare.task}/data", "paddleline/tasks/${prepare.task}/metric",
        "paddleline/tasks/${prepare.task}/model",
        "paddleline/tasks/${prepare.builds_on}/data", "paddleline/tasks/${prepare.builds_on}/metric",
        "paddleline/tasks/${prepare.builds_on}/model"]

  export:
    foreach: ${branches.export}
    do:
      cmd: python -m stages export params=@export model_dir=results/models/${item} cache_dir=results/preprocess/cache
        timings=@search.timings out=results/export/${item}
      meta: {cpus: 1}
      params: [export, search.timings]
      outs: ["results/export/${item}"]
      deps: ["results/models/${item}", results/preprocess/cache, "${search.timings}", "${export.out_of_scope}",
        "${prepare.watched}", paddleline/measure/fastest.py, paddleline/measure/latency.py,
        stages/export.py, paddleline/config, paddleline/data, paddleline/models, paddleline/kernels, paddleline/training,
        paddleline/sources, paddleline/labels,
        paddleline/deploy, paddleline/vision/backbones, paddleline/vision/images, paddleline/vision/inference.py,
        paddleline/vision/drawing.py, paddleline/spreadsheet.py,
        paddleline/vision/clips, paddleline/classes/data, paddleline/classes/inference, paddleline/classes/metric,
        paddleline/classes/model,
        paddleline/outputs.py,
        "paddleline/tasks/${prepare.task}/data", "paddleline/tasks/${prepare.task}/inference",
        "paddleline/tasks/${prepare.task}/metric", "paddleline/tasks/${prepare.task}/model",
        "paddleline/tasks/${prepare.builds_on}/data", "paddleline/tasks/${prepare.builds_on}/inference",
        "paddleline/tasks/${prepare.builds_on}/metric", "paddleline/tasks/${prepare.builds_on}/model"]

  evaluate:
    foreach: ${branches.export}
    do:
      cmd: python -m stages evaluate bundle=results/export/${item} model_dir=results/models/${item}
        originals=results/preprocess/originals out=results/evaluate/${item}.json
        out_outputs=results/evaluate/${item}.safetensors
      meta: {cpus: 1}
      outs: ["results/evaluate/${item}.json", "results/evaluate/${item}.safetensors"]
      deps: ["results/export/${item}", "results/models/${item}", results/preprocess/originals,
        stages/evaluate.py, paddleline/config, paddleline/data, paddleline/models, paddleline/deploy, paddleline/measure,
        paddleline/vision/images, paddleline/vision/inference.py, paddleline/vision/drawing.py, paddleline/spreadsheet.py,
        paddleline/vision/clips, paddleline/classes/data, paddleline/classes/inference, paddleline/classes/metric,
        paddleline/outputs.py,
        "paddleline/tasks/${prepare.task}/data", "paddleline/tasks/${prepare.task}/inference",
        "paddleline/tasks/${prepare.task}/metric",
        "paddleline/tasks/${prepare.builds_on}/data", "paddleline/tasks/${prepare.builds_on}/inference",
        "paddleline/tasks/${prepare.builds_on}/metric"]

  benchmark:
    foreach: ${branches.export}
    do:
      cmd: python -m stages benchmark params=@benchmark bundle=results/export/${item} base=results/export/base
        originals=results/preprocess/originals out=results/benchmark/${item}.json
      meta: {cpus: 1, alone: true}
      params: [benchmark]
      outs: ["results/benchmark/${item}.json"]
      deps: ["results/export/${item}", results/export/base, results/preprocess/originals,
        stages/benchmark.py, paddleline/config, paddleline/data, paddleline/models, paddleline/deploy, paddleline/measure,
        paddleline/classes/metric,
        paddleline/vision/images, paddleline/vision/inference.py, paddleline/vision/drawing.py, paddleline/spreadsheet.py,
        paddleline/vision/clips, paddleline/classes/data, paddleline/classes/inference,
        paddleline/outputs.py,
        "paddleline/tasks/${prepare.task}/data", "paddleline/tasks/${prepare.task}/inference",
        "paddleline/tasks/${prepare.task}/metric",
        "paddleline/tasks/${prepare.builds_on}/data", "paddleline/tasks/${prepare.builds_on}/inference",
        "paddleline/tasks/${prepare.builds_on}/metric"]

  scaling:
    foreach: ${branches.scaling}
    do:
      cmd: python -m stages scaling params=@scaling model_dir=results/models/${item} cache_dir=results/preprocess/cache
        out=results/benchmark/${item}.scaling.json
      meta: {cpus: 64, alone: true, gpus: scaling}
      params: [scaling]
      outs: ["results/benchmark/${item}.scaling.json"]
      deps: ["results/models/${item}", results/preprocess/cache,
        stages/scaling.py, paddleline/config, paddleline/data, paddleline/models, paddleline/kernels, paddleline/training,
        paddleline/measure, paddleline/vision/backbones, paddleline/vision/images,
        paddleline/vision/clips, paddleline/classes/data, paddleline/classes/metric, paddleline/classes/model,
        "paddleline/tasks/${prepare.task}/data", "paddleline/tasks/${prepare.task}/metric",
        "paddleline/tasks/${prepare.task}/model",
        "paddleline/tasks/${prepare.builds_on}/data", "paddleline/tasks/${prepare.builds_on}/metric",
        "paddleline/tasks/${prepare.builds_on}/model"]

  review:
    cmd: python -m stages review params=@review device=@train.device manifest=results/prepare/manifest.jsonl
      cache_dir=results/preprocess/cache originals=results/preprocess/originals out=results/review/suspects.csv
      out_account=results/review/review.json
    meta: {cpus: 64, gpus: one}
    params: [review, train.device]
    outs: [results/review/suspects.csv, results/review/review.json]
    deps: ["${review.bundle}", results/prepare/manifest.jsonl, results/preprocess/cache, results/preprocess/originals,
      stages/review.py, paddleline/config, paddleline/data, paddleline/sources, paddleline/labels, paddleline/models,
      paddleline/classes/metric, "paddleline/tasks/${prepare.task}/metric", "paddleline/tasks/${prepare.builds_on}/metric",
      paddleline/kernels, paddleline/training, paddleline/deploy, paddleline/spreadsheet.py, paddleline/vision/backbones,
      paddleline/vision/images,
      paddleline/vision/clips, paddleline/classes/data, paddleline/classes/model,
      "paddleline/tasks/${prepare.task}/data", "paddleline/tasks/${prepare.task}/model",
      "paddleline/tasks/${prepare.task}/review",
      "paddleline/tasks/${prepare.builds_on}/data", "paddleline/tasks/${prepare.builds_on}/model",
      "paddleline/tasks/${prepare.builds_on}/review"]

  report:
    cmd: python -m stages report params=@report branches=@branches searched=@search.variants
      prepared=results/prepare preprocessed=results/preprocess curves=results/train models=results/models
      bundles=results/export evaluations=results/evaluate benchmarks=results/benchmark reviewed=results/review
      out_summary=results/report/summary.json out_page=results/report/index.html out_plots=results/report/plots
      out_mistakes=results/report/mistakes.csv out_verdict=results/report/verdict.txt out_bundle=results/recommended
    meta: {cpus: 1, shown: [results/report/index.html, results/report/summary.json], prints: results/report/verdict.txt}
    params: [report, branches, search.variants]
    metrics: [results/report/summary.json]
    outs: [results/report/index.html, results/report/plots, results/report/mistakes.csv, results/report/verdict.txt,
      results/recommended]
    deps: [results/prepare, results/preprocess, results/train, results/models, results/export, results/evaluate,
      results/benchmark, results/review,
      stages/report.py, paddleline/config, paddleline/data, paddleline/sources, paddleline/labels, paddleline/models,
      paddleline/kernels, paddleline/training, paddleline/deploy, paddleline/measure, paddleline/search, paddleline/report,
      paddleline/spreadsheet.py, paddleline/vision/backbones, paddleline/vision/images, paddleline/vision/inference.py,
      paddleline/vision/drawing.py,
      paddleline/vision/clips, paddleline/classes/data, paddleline/classes/inference, paddleline/classes/metric,
      paddleline/classes/report,
      paddleline/outputs.py,
      "paddleline/tasks/${prepare.task}/data", "paddleline/tasks/${prepare.task}/inference",
      "paddleline/tasks/${prepare.task}/metric", "paddleline/tasks/${prepare.task}/model",
      "paddleline/tasks/${prepare.task}/report",
      "paddleline/tasks/${prepare.builds_on}/data", "paddleline/tasks/${prepare.builds_on}/inference",
      "paddleline/tasks/${prepare.builds_on}/metric", "paddleline/tasks/${prepare.builds_on}/model",
      "paddleline/tasks/${prepare.builds_on}/report"]

plots:
  - results/train/plots/metrics: {x: step}
  - results/report/plots/variants.csv: {template: scatter, x: latency_ms, y: accuracy, title: Accuracy against latency}
  - results/report/plots/classes.csv: {template: bar_horizontal_sorted, x: f1, y: class, title: F1 by class}
  - results/report/plots/calibration.csv: {x: score, y: right, title: Calibration}
  - results/report/plots/confusion.csv: {template: confusion, x: label, y: answer, title: Confusion}
