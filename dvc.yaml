# The pipeline, for both engines. A stage's deps are its inputs, then the code that it imports.
# meta.cpus is the most threads that a stage uses; with meta.alone, nothing runs beside it.
# A stage with meta.trains takes the GPUs, so no two of those run on one machine at once.
# meta.shown lists what goes into `snakemake --report`.
stages:
  prepare:
    cmd: >-
      python -m stages prepare params=@prepare
      out_audit=results/prepare/audit.json out_manifest=results/prepare/manifest.jsonl
      out_pictures=results/prepare/pictures.json
    meta: {cpus: 8}
    params: [prepare]
    outs: [results/prepare/audit.json, results/prepare/manifest.jsonl, results/prepare/pictures.json]
    deps:
      - ${prepare.source}
      - ${prepare.labels}
      - stages/prepare.py
      - paddleline/config/prepare.py
      - paddleline/config/preprocess.py
      - paddleline/config/reading.py
      - paddleline/config/section.py
      - paddleline/console.py
      - paddleline/data/archives.py
      - paddleline/data/audit.py
      - paddleline/data/decode.py
      - paddleline/data/duplicates.py
      - paddleline/data/filenames.py
      - paddleline/data/images.py
      - paddleline/data/inspection.py
      - paddleline/data/layouts
      - paddleline/data/listing.py
      - paddleline/data/locate.py
      - paddleline/data/manifest.py
      - paddleline/data/memo.py
      - paddleline/data/pack.py
      - paddleline/data/parallel.py
      - paddleline/data/sources.py
      - paddleline/data/splits.py
      - paddleline/data/tables
      - paddleline/data/text.py
      - paddleline/data/thumbnails.py
      - paddleline/errors.py
      - paddleline/models/info.py
      - paddleline/stored.py
      - paddleline/tasks
      - paddleline/terminal.py
      - paddleline/threads.py

  preprocess:
    cmd: >-
      python -m stages preprocess params=@preprocess source=@prepare.source
      manifest=results/prepare/manifest.jsonl
      out_cache=results/preprocess/cache out_originals=results/preprocess/originals
    meta: {cpus: 8}
    # DVC's run cache overlooks every key called `size`, so that one is named in full.
    params: [preprocess, preprocess.size, prepare.source]
    outs: [results/preprocess/cache, results/preprocess/originals]
    deps:
      - ${prepare.source}
      - results/prepare/manifest.jsonl
      - stages/preprocess.py
      - paddleline/config/preprocess.py
      - paddleline/config/section.py
      - paddleline/console.py
      - paddleline/data/archives.py
      - paddleline/data/cache.py
      - paddleline/data/decode.py
      - paddleline/data/filenames.py
      - paddleline/data/manifest.py
      - paddleline/data/memo.py
      - paddleline/data/pack.py
      - paddleline/data/packing.py
      - paddleline/data/parallel.py
      - paddleline/data/resize.py
      - paddleline/data/sources.py
      - paddleline/data/text.py
      - paddleline/errors.py
      - paddleline/models/info.py
      - paddleline/stored.py
      - paddleline/tasks/task.py
      - paddleline/terminal.py
      - paddleline/threads.py

  probe:
    foreach: ${search.networks}
    do:
      cmd: >-
        python -m stages probe sizes=@search.sizes images=@search.images
        cache_dir=results/preprocess/cache out=results/search/networks/${item}
      meta: {cpus: 1}
      params: [search.sizes, search.images]
      outs: ["results/search/networks/${item}"]
      deps:
        - results/preprocess/cache
        - stages/probe.py
        - paddleline/compress/equalization.py
        - paddleline/compress/int8.py
        - paddleline/compress/onnx_rewrites.py
        - paddleline/compress/rounding.py
        - paddleline/config/augment.py
        - paddleline/config/branches.py
        - paddleline/config/fit.py
        - paddleline/config/losses.py
        - paddleline/config/preprocess.py
        - paddleline/config/report.py
        - paddleline/config/search.py
        - paddleline/config/section.py
        - paddleline/config/train.py
        - paddleline/console.py
        - paddleline/data/cache.py
        - paddleline/data/decode.py
        - paddleline/data/pack.py
        - paddleline/data/resize.py
        - paddleline/deploy/runtime.py
        - paddleline/errors.py
        - paddleline/models/catalog.py
        - paddleline/models/classifier.py
        - paddleline/models/export.py
        - paddleline/models/families
        - paddleline/models/info.py
        - paddleline/models/networks.py
        - paddleline/models/own_code.py
        - paddleline/models/pretrained.py
        - paddleline/models/sizing.py
        - paddleline/models/tracing.py
        - paddleline/models/translate.py
        - paddleline/models/weight_files.py
        - paddleline/search/choice.py
        - paddleline/search/graphs.py
        - paddleline/search/measurements.py
        - paddleline/search/plan.py
        - paddleline/search/probe.py
        - paddleline/search/scoring.py
        - paddleline/stored.py
        - paddleline/tasks
        - paddleline/terminal.py
        - paddleline/threads.py
        - paddleline/training/devices.py
        - paddleline/training/ridge.py
        - paddleline/training/schedules.py
        - paddleline/training/start.py

  teach:
    foreach: ${search.variants}
    do:
      cmd: >-
        python -m stages teach teacher=@search.teacher unlabelled=@search.unlabelled
        device=@train.device cache_dir=results/preprocess/cache
        originals=results/preprocess/originals out=results/search/base/hints
      meta: {cpus: 64, trains: true}
      params: [search.teacher, search.unlabelled, train.device]
      outs: [results/search/base/hints]
      deps:
        - ${search.unlabelled}
        - results/preprocess/cache
        - results/preprocess/originals
        - stages/teach.py
        - paddleline/config/augment.py
        - paddleline/config/branches.py
        - paddleline/config/fit.py
        - paddleline/config/losses.py
        - paddleline/config/preprocess.py
        - paddleline/config/report.py
        - paddleline/config/search.py
        - paddleline/config/section.py
        - paddleline/config/train.py
        - paddleline/console.py
        - paddleline/data/archives.py
        - paddleline/data/cache.py
        - paddleline/data/decode.py
        - paddleline/data/filenames.py
        - paddleline/data/manifest.py
        - paddleline/data/memo.py
        - paddleline/data/pack.py
        - paddleline/data/packing.py
        - paddleline/data/parallel.py
        - paddleline/data/resize.py
        - paddleline/data/sources.py
        - paddleline/data/text.py
        - paddleline/errors.py
        - paddleline/kernels/accelerate.py
        - paddleline/kernels/fusion.py
        - paddleline/kernels/graph.py
        - paddleline/kernels/layouts.py
        - paddleline/kernels/onednn.py
        - paddleline/kernels/operations
        - paddleline/kernels/primitives.py
        - paddleline/kernels/program.py
        - paddleline/kernels/tensors.py
        - paddleline/models/catalog.py
        - paddleline/models/classifier.py
        - paddleline/models/families
        - paddleline/models/info.py
        - paddleline/models/networks.py
        - paddleline/models/own_code.py
        - paddleline/models/pretrained.py
        - paddleline/models/sizing.py
        - paddleline/models/translate.py
        - paddleline/models/weight_files.py
        - paddleline/search/choice.py
        - paddleline/search/measurements.py
        - paddleline/search/plan.py
        - paddleline/search/scoring.py
        - paddleline/search/teacher.py
        - paddleline/stored.py
        - paddleline/tasks
        - paddleline/terminal.py
        - paddleline/threads.py
        - paddleline/training/devices.py
        - paddleline/training/head.py
        - paddleline/training/layers.py
        - paddleline/training/ridge.py
        - paddleline/training/schedules.py
        - paddleline/training/start.py

  survey:
    foreach: ${search.variants}
    do:
      cmd: >-
        python -m stages survey networks=@search.networks sizes=@search.sizes
        threads=@benchmark.threads device=@train.device networks_dir=results/search/networks
        out=results/search/survey.json
      meta: {cpus: 64, alone: true, trains: true}
      params: [search.networks, search.sizes, benchmark.threads, train.device]
      outs: [results/search/survey.json]
      deps:
        - results/search/networks
        - stages/survey.py
        - paddleline/config/augment.py
        - paddleline/config/fit.py
        - paddleline/config/losses.py
        - paddleline/config/preprocess.py
        - paddleline/config/section.py
        - paddleline/config/train.py
        - paddleline/console.py
        - paddleline/data/cache.py
        - paddleline/data/decode.py
        - paddleline/data/pack.py
        - paddleline/data/resize.py
        - paddleline/deploy/runtime.py
        - paddleline/errors.py
        - paddleline/kernels
        - paddleline/measure/latency.py
        - paddleline/measure/training_speed.py
        - paddleline/models/catalog.py
        - paddleline/models/classifier.py
        - paddleline/models/families
        - paddleline/models/info.py
        - paddleline/models/networks.py
        - paddleline/models/own_code.py
        - paddleline/search/graphs.py
        - paddleline/search/survey.py
        - paddleline/stored.py
        - paddleline/tasks/classification.py
        - paddleline/tasks/multi_label.py
        - paddleline/tasks/retrieval.py
        - paddleline/tasks/task.py
        - paddleline/terminal.py
        - paddleline/threads.py
        - paddleline/training/devices.py
        - paddleline/training/head.py
        - paddleline/training/hints.py
        - paddleline/training/layers.py
        - paddleline/training/losses.py
        - paddleline/training/mimicry.py
        - paddleline/training/muon.py
        - paddleline/training/objective.py
        - paddleline/training/optimizers.py
        - paddleline/training/precision.py
        - paddleline/training/ridge.py
        - paddleline/training/schedules.py
        - paddleline/training/step.py
        - paddleline/training/tasks.py
        - paddleline/training/team.py

  choose:
    foreach: ${search.variants}
    do:
      cmd: >-
        python -m stages choose params=@search goal=@report epochs=@train.epochs
        networks_dir=results/search/networks survey=results/search/survey.json
        hints=results/search/base/hints out_base=results/search/base/plan.json
        out_finalists=results/search/finalists out_account=results/benchmark/base.search.json
      meta: {cpus: 1}
      params: [search, report, train.epochs]
      outs:
        - results/search/base/plan.json
        - results/search/finalists
        - results/benchmark/base.search.json
      deps:
        - results/search/networks
        - results/search/survey.json
        - results/search/base/hints
        - stages/choose.py
        - paddleline/config/augment.py
        - paddleline/config/branches.py
        - paddleline/config/fit.py
        - paddleline/config/losses.py
        - paddleline/config/preprocess.py
        - paddleline/config/report.py
        - paddleline/config/search.py
        - paddleline/config/section.py
        - paddleline/config/train.py
        - paddleline/console.py
        - paddleline/data/cache.py
        - paddleline/data/decode.py
        - paddleline/data/pack.py
        - paddleline/data/resize.py
        - paddleline/errors.py
        - paddleline/models/catalog.py
        - paddleline/models/info.py
        - paddleline/models/own_code.py
        - paddleline/search/choice.py
        - paddleline/search/measurements.py
        - paddleline/search/plan.py
        - paddleline/stored.py
        - paddleline/tasks/task.py
        - paddleline/terminal.py

  finalist:
    foreach: ${search.finalists}
    do:
      cmd: >-
        python -m stages finalist params=@train plan=results/search/finalists/${item}.json
        hints=results/search/base/hints cache_dir=results/preprocess/cache
        out=results/models/${item} out_curves=results/search/curves/${item}
      meta: {cpus: 64, trains: true}
      params: [train]
      outs: ["results/models/${item}", "results/search/curves/${item}"]
      deps:
        - results/search/finalists/${item}.json
        - results/search/base/hints
        - results/preprocess/cache
        - stages/finalist.py
        - paddleline/config/augment.py
        - paddleline/config/fit.py
        - paddleline/config/losses.py
        - paddleline/config/preprocess.py
        - paddleline/config/section.py
        - paddleline/config/train.py
        - paddleline/console.py
        - paddleline/data/cache.py
        - paddleline/data/decode.py
        - paddleline/data/loader.py
        - paddleline/data/mixing.py
        - paddleline/data/pack.py
        - paddleline/data/policies.py
        - paddleline/data/resize.py
        - paddleline/data/samplers.py
        - paddleline/data/transforms.py
        - paddleline/errors.py
        - paddleline/kernels
        - paddleline/models/catalog.py
        - paddleline/models/classifier.py
        - paddleline/models/cost.py
        - paddleline/models/families
        - paddleline/models/info.py
        - paddleline/models/lineage.py
        - paddleline/models/networks.py
        - paddleline/models/own_code.py
        - paddleline/models/pretrained.py
        - paddleline/models/sizing.py
        - paddleline/models/storage.py
        - paddleline/models/translate.py
        - paddleline/models/weight_files.py
        - paddleline/search/plan.py
        - paddleline/stored.py
        - paddleline/tasks
        - paddleline/terminal.py
        - paddleline/threads.py
        - paddleline/training
        - stages/train.py
        - paddleline/config/augment.py
        - paddleline/config/fit.py
        - paddleline/config/losses.py
        - paddleline/config/preprocess.py
        - paddleline/config/section.py
        - paddleline/config/train.py
        - paddleline/console.py
        - paddleline/data/cache.py
        - paddleline/data/decode.py
        - paddleline/data/loader.py
        - paddleline/data/mixing.py
        - paddleline/data/pack.py
        - paddleline/data/policies.py
        - paddleline/data/resize.py
        - paddleline/data/samplers.py
        - paddleline/data/transforms.py
        - paddleline/errors.py
        - paddleline/kernels
        - paddleline/models/catalog.py
        - paddleline/models/classifier.py
        - paddleline/models/cost.py
        - paddleline/models/families
        - paddleline/models/info.py
        - paddleline/models/lineage.py
        - paddleline/models/networks.py
        - paddleline/models/own_code.py
        - paddleline/models/pretrained.py
        - paddleline/models/sizing.py
        - paddleline/models/storage.py
        - paddleline/models/translate.py
        - paddleline/models/weight_files.py
        - paddleline/search/plan.py
        - paddleline/stored.py
        - paddleline/tasks
        - paddleline/terminal.py
        - paddleline/threads.py
        - paddleline/training

  train:
    cmd: >-
      python -m stages train params=@train plan=@search.plan cache_dir=results/preprocess/cache
      out=results/models/base out_curves=results/train
    meta: {cpus: 64, trains: true}
    params: [train, search.plan]
    outs: [results/models/base, results/train]
    deps:
      - ${search.plan}
      - ${train.code}
      - ${train.weights}
      - ${train.teacher.weights}
      - results/preprocess/cache
      - stages/train.py
      - paddleline/config/augment.py
      - paddleline/config/fit.py
      - paddleline/config/losses.py
      - paddleline/config/preprocess.py
      - paddleline/config/section.py
      - paddleline/config/train.py
      - paddleline/console.py
      - paddleline/data/cache.py
      - paddleline/data/decode.py
      - paddleline/data/loader.py
      - paddleline/data/mixing.py
      - paddleline/data/pack.py
      - paddleline/data/policies.py
      - paddleline/data/resize.py
      - paddleline/data/samplers.py
      - paddleline/data/transforms.py
      - paddleline/errors.py
      - paddleline/kernels
      - paddleline/models/catalog.py
      - paddleline/models/classifier.py
      - paddleline/models/cost.py
      - paddleline/models/families
      - paddleline/models/info.py
      - paddleline/models/lineage.py
      - paddleline/models/networks.py
      - paddleline/models/own_code.py
      - paddleline/models/pretrained.py
      - paddleline/models/sizing.py
      - paddleline/models/storage.py
      - paddleline/models/translate.py
      - paddleline/models/weight_files.py
      - paddleline/search/plan.py
      - paddleline/stored.py
      - paddleline/tasks
      - paddleline/terminal.py
      - paddleline/threads.py
      - paddleline/training

  profile:
    cmd: >-
      python -m stages profile params=@profile model_dir=results/models/base
      out=results/profile/latency.json
    meta: {cpus: 1, alone: true}
    params: [profile]
    outs: [results/profile/latency.json]
    deps:
      - results/models/base
      - stages/profile.py
      - paddleline/compress/budget.py
      - paddleline/compress/channels.py
      - paddleline/compress/equalization.py
      - paddleline/compress/importance.py
      - paddleline/compress/int8.py
      - paddleline/compress/onnx_rewrites.py
      - paddleline/compress/profile.py
      - paddleline/compress/profiling.py
      - paddleline/compress/refit.py
      - paddleline/compress/rounding.py
      - paddleline/compress/surgery.py
      - paddleline/config/augment.py
      - paddleline/config/fit.py
      - paddleline/config/losses.py
      - paddleline/config/preprocess.py
      - paddleline/config/profile.py
      - paddleline/config/prune.py
      - paddleline/config/section.py
      - paddleline/console.py
      - paddleline/deploy/runtime.py
      - paddleline/errors.py
      - paddleline/kernels/accelerate.py
      - paddleline/kernels/fusion.py
      - paddleline/kernels/graph.py
      - paddleline/kernels/layouts.py
      - paddleline/kernels/onednn.py
      - paddleline/kernels/operations
      - paddleline/kernels/primitives.py
      - paddleline/kernels/program.py
      - paddleline/kernels/tensors.py
      - paddleline/measure/hardware.py
      - paddleline/measure/latency.py
      - paddleline/models/catalog.py
      - paddleline/models/classifier.py
      - paddleline/models/cost.py
      - paddleline/models/export.py
      - paddleline/models/families
      - paddleline/models/info.py
      - paddleline/models/networks.py
      - paddleline/models/own_code.py
      - paddleline/models/sizing.py
      - paddleline/models/storage.py
      - paddleline/models/tracing.py
      - paddleline/quiet.py
      - paddleline/stored.py
      - paddleline/terminal.py
      - paddleline/threads.py

  prune:
    foreach: ${branches.prune}
    do:
      cmd: >-
        python -m stages prune params=@${item} model_dir=results/models/base
        cache_dir=results/preprocess/cache profile=results/profile/latency.json
        out=results/models/${key}
      meta: {cpus: 64, trains: true}
      params: ["${item}"]
      outs: ["results/models/${key}"]
      deps:
        - results/models/base
        - results/preprocess/cache
        - results/profile/latency.json
        - stages/prune.py
        - paddleline/compress/budget.py
        - paddleline/compress/channels.py
        - paddleline/compress/importance.py
        - paddleline/compress/profile.py
        - paddleline/compress/pruning.py
        - paddleline/compress/recovery.py
        - paddleline/compress/refit.py
        - paddleline/compress/search.py
        - paddleline/compress/surgery.py
        - paddleline/config/augment.py
        - paddleline/config/fit.py
        - paddleline/config/losses.py
        - paddleline/config/preprocess.py
        - paddleline/config/prune.py
        - paddleline/config/section.py
        - paddleline/console.py
        - paddleline/data/cache.py
        - paddleline/data/decode.py
        - paddleline/data/loader.py
        - paddleline/data/mixing.py
        - paddleline/data/pack.py
        - paddleline/data/policies.py
        - paddleline/data/resize.py
        - paddleline/data/samplers.py
        - paddleline/data/transforms.py
        - paddleline/errors.py
        - paddleline/kernels
        - paddleline/models/catalog.py
        - paddleline/models/classifier.py
        - paddleline/models/cost.py
        - paddleline/models/families
        - paddleline/models/info.py
        - paddleline/models/lineage.py
        - paddleline/models/networks.py
        - paddleline/models/own_code.py
        - paddleline/models/sizing.py
        - paddleline/models/storage.py
        - paddleline/models/tracing.py
        - paddleline/stored.py
        - paddleline/tasks
        - paddleline/terminal.py
        - paddleline/threads.py
        - paddleline/training/checkpoints.py
        - paddleline/training/devices.py
        - paddleline/training/fit.py
        - paddleline/training/head.py
        - paddleline/training/hints.py
        - paddleline/training/jobs.py
        - paddleline/training/launch.py
        - paddleline/training/layers.py
        - paddleline/training/loop.py
        - paddleline/training/losses.py
        - paddleline/training/mimicry.py
        - paddleline/training/muon.py
        - paddleline/training/objective.py
        - paddleline/training/optimizers.py
        - paddleline/training/precision.py
        - paddleline/training/recipe.py
        - paddleline/training/ridge.py
        - paddleline/training/schedules.py
        - paddleline/training/step.py
        - paddleline/training/tasks.py
        - paddleline/training/team.py
        - paddleline/training/worker.py

  quantize:
    foreach: ${branches.quantize}
    do:
      cmd: >-
        python -m stages quantize params=@quantize model_dir=results/models/${item}
        cache_dir=results/preprocess/cache out=results/models/${item}-int8
      meta: {cpus: 64, trains: true}
      params: [quantize]
      outs: ["results/models/${item}-int8"]
      deps:
        - results/models/${item}
        - results/preprocess/cache
        - ${quantize.calibration}
        - stages/quantize.py
        - paddleline/compress/calibration.py
        - paddleline/compress/equalization.py
        - paddleline/compress/fragility.py
        - paddleline/compress/int8.py
        - paddleline/compress/onnx_rewrites.py
        - paddleline/compress/pact.py
        - paddleline/compress/quantization.py
        - paddleline/compress/rounding.py
        - paddleline/config/augment.py
        - paddleline/config/fit.py
        - paddleline/config/losses.py
        - paddleline/config/preprocess.py
        - paddleline/config/quantize.py
        - paddleline/config/section.py
        - paddleline/console.py
        - paddleline/data/archives.py
        - paddleline/data/cache.py
        - paddleline/data/decode.py
        - paddleline/data/filenames.py
        - paddleline/data/loader.py
        - paddleline/data/mixing.py
        - paddleline/data/pack.py
        - paddleline/data/policies.py
        - paddleline/data/resize.py
        - paddleline/data/samplers.py
        - paddleline/data/sources.py
        - paddleline/data/text.py
        - paddleline/data/transforms.py
        - paddleline/deploy/runtime.py
        - paddleline/errors.py
        - paddleline/kernels
        - paddleline/models/catalog.py
        - paddleline/models/classifier.py
        - paddleline/models/cost.py
        - paddleline/models/export.py
        - paddleline/models/families
        - paddleline/models/info.py
        - paddleline/models/lineage.py
        - paddleline/models/networks.py
        - paddleline/models/own_code.py
        - paddleline/models/storage.py
        - paddleline/models/tracing.py
        - paddleline/stored.py
        - paddleline/tasks
        - paddleline/terminal.py
        - paddleline/threads.py
        - paddleline/training/checkpoints.py
        - paddleline/training/devices.py
        - paddleline/training/fit.py
        - paddleline/training/head.py
        - paddleline/training/hints.py
        - paddleline/training/jobs.py
        - paddleline/training/launch.py
        - paddleline/training/layers.py
        - paddleline/training/loop.py
        - paddleline/training/losses.py
        - paddleline/training/mimicry.py
        - paddleline/training/muon.py
        - paddleline/training/objective.py
        - paddleline/training/optimizers.py
        - paddleline/training/precision.py
        - paddleline/training/recipe.py
        - paddleline/training/ridge.py
        - paddleline/training/schedules.py
        - paddleline/training/step.py
        - paddleline/training/tasks.py
        - paddleline/training/team.py
        - paddleline/training/worker.py

  export:
    foreach: ${branches.export}
    do:
      cmd: >-
        python -m stages export params=@export model_dir=results/models/${item}
        cache_dir=results/preprocess/cache out=results/export/${item}
      meta: {cpus: 1}
      params: [export]
      outs: ["results/export/${item}"]
      deps:
        - results/models/${item}
        - results/preprocess/cache
        - stages/export.py
        - paddleline/config/export.py
        - paddleline/config/preprocess.py
        - paddleline/config/section.py
        - paddleline/console.py
        - paddleline/data/cache.py
        - paddleline/data/decode.py
        - paddleline/data/pack.py
        - paddleline/data/resize.py
        - paddleline/deploy/bundle.py
        - paddleline/deploy/card.py
        - paddleline/deploy/formats
        - paddleline/deploy/packing.py
        - paddleline/deploy/runtime.py
        - paddleline/deploy/runtimes.py
        - paddleline/errors.py
        - paddleline/models/catalog.py
        - paddleline/models/classifier.py
        - paddleline/models/cost.py
        - paddleline/models/export.py
        - paddleline/models/families
        - paddleline/models/info.py
        - paddleline/models/legacy_export.py
        - paddleline/models/lineage.py
        - paddleline/models/networks.py
        - paddleline/models/own_code.py
        - paddleline/models/storage.py
        - paddleline/models/tracing.py
        - paddleline/quiet.py
        - paddleline/stored.py
        - paddleline/tasks
        - paddleline/terminal.py
        - paddleline/threads.py

  evaluate:
    foreach: ${branches.export}
    do:
      cmd: >-
        python -m stages evaluate bundle=results/export/${item}
        originals=results/preprocess/originals out=results/evaluate/${item}.json
        out_outputs=results/evaluate/${item}.safetensors
      meta: {cpus: 1}
      outs: ["results/evaluate/${item}.json", "results/evaluate/${item}.safetensors"]
      deps:
        - results/export/${item}
        - results/preprocess/originals
        - stages/evaluate.py
        - paddleline/config/preprocess.py
        - paddleline/config/section.py
        - paddleline/console.py
        - paddleline/data/cache.py
        - paddleline/data/decode.py
        - paddleline/data/filenames.py
        - paddleline/data/pack.py
        - paddleline/data/resize.py
        - paddleline/deploy/bundle.py
        - paddleline/deploy/pictures.py
        - paddleline/deploy/predictor.py
        - paddleline/deploy/runtime.py
        - paddleline/deploy/runtimes.py
        - paddleline/errors.py
        - paddleline/models/info.py
        - paddleline/models/lineage.py
        - paddleline/quiet.py
        - paddleline/stored.py
        - paddleline/tasks
        - paddleline/terminal.py
        - paddleline/threads.py

  benchmark:
    foreach: ${branches.export}
    do:
      cmd: >-
        python -m stages benchmark params=@benchmark
        bundle=results/export/${item} base=results/export/base
        originals=results/preprocess/originals out=results/benchmark/${item}.json
      meta: {cpus: 1, alone: true}
      params: [benchmark]
      outs: ["results/benchmark/${item}.json"]
      deps:
        - results/export/${item}
        - results/export/base
        - results/preprocess/originals
        - stages/benchmark.py
        - paddleline/config/benchmark.py
        - paddleline/config/preprocess.py
        - paddleline/config/section.py
        - paddleline/console.py
        - paddleline/data/cache.py
        - paddleline/data/decode.py
        - paddleline/data/filenames.py
        - paddleline/data/pack.py
        - paddleline/data/resize.py
        - paddleline/deploy/bundle.py
        - paddleline/deploy/pictures.py
        - paddleline/deploy/predictor.py
        - paddleline/deploy/runtime.py
        - paddleline/deploy/runtimes.py
        - paddleline/errors.py
        - paddleline/measure/affinity.py
        - paddleline/measure/contender.py
        - paddleline/measure/hardware.py
        - paddleline/measure/inference.py
        - paddleline/measure/latency.py
        - paddleline/models/info.py
        - paddleline/models/lineage.py
        - paddleline/quiet.py
        - paddleline/stored.py
        - paddleline/tasks
        - paddleline/terminal.py
        - paddleline/threads.py

  scaling:
    foreach: ${branches.scaling}
    do:
      cmd: >-
        python -m stages scaling params=@scaling model_dir=results/models/${item}
        cache_dir=results/preprocess/cache out=results/benchmark/${item}.scaling.json
      meta: {cpus: 64, alone: true, trains: true}
      params: [scaling]
      outs: ["results/benchmark/${item}.scaling.json"]
      deps:
        - results/models/${item}
        - results/preprocess/cache
        - stages/scaling.py
        - paddleline/compress/recovery.py
        - paddleline/config/augment.py
        - paddleline/config/benchmark.py
        - paddleline/config/fit.py
        - paddleline/config/losses.py
        - paddleline/config/preprocess.py
        - paddleline/config/section.py
        - paddleline/console.py
        - paddleline/data/cache.py
        - paddleline/data/decode.py
        - paddleline/data/loader.py
        - paddleline/data/mixing.py
        - paddleline/data/pack.py
        - paddleline/data/policies.py
        - paddleline/data/resize.py
        - paddleline/data/samplers.py
        - paddleline/data/transforms.py
        - paddleline/errors.py
        - paddleline/kernels
        - paddleline/measure/hardware.py
        - paddleline/measure/scaling.py
        - paddleline/models/catalog.py
        - paddleline/models/classifier.py
        - paddleline/models/cost.py
        - paddleline/models/families
        - paddleline/models/info.py
        - paddleline/models/networks.py
        - paddleline/models/own_code.py
        - paddleline/models/storage.py
        - paddleline/stored.py
        - paddleline/tasks
        - paddleline/terminal.py
        - paddleline/threads.py
        - paddleline/training/checkpoints.py
        - paddleline/training/devices.py
        - paddleline/training/head.py
        - paddleline/training/hints.py
        - paddleline/training/jobs.py
        - paddleline/training/launch.py
        - paddleline/training/layers.py
        - paddleline/training/loop.py
        - paddleline/training/losses.py
        - paddleline/training/mimicry.py
        - paddleline/training/muon.py
        - paddleline/training/objective.py
        - paddleline/training/optimizers.py
        - paddleline/training/precision.py
        - paddleline/training/recipe.py
        - paddleline/training/ridge.py
        - paddleline/training/schedules.py
        - paddleline/training/step.py
        - paddleline/training/tasks.py
        - paddleline/training/team.py
        - paddleline/training/worker.py

  report:
    cmd: >-
      python -m stages report params=@report branches=@branches searched=@search.variants
      prepared=results/prepare preprocessed=results/preprocess curves=results/train
      models=results/models bundles=results/export
      evaluations=results/evaluate benchmarks=results/benchmark
      out_summary=results/report/summary.json out_page=results/report/index.html
      out_plots=results/report/plots
    meta: {cpus: 1, shown: [results/report/index.html, results/report/summary.json]}
    params: [report, branches, search.variants]
    metrics: [results/report/summary.json]
    outs: [results/report/index.html, results/report/plots]
    deps:
      - results/prepare
      - results/preprocess
      - results/train
      - results/models
      - results/export
      - results/evaluate
      - results/benchmark
      - stages/report.py
      - paddleline/config/augment.py
      - paddleline/config/branches.py
      - paddleline/config/fit.py
      - paddleline/config/losses.py
      - paddleline/config/preprocess.py
      - paddleline/config/report.py
      - paddleline/config/section.py
      - paddleline/console.py
      - paddleline/data/archives.py
      - paddleline/data/cache.py
      - paddleline/data/decode.py
      - paddleline/data/filenames.py
      - paddleline/data/listing.py
      - paddleline/data/loader.py
      - paddleline/data/manifest.py
      - paddleline/data/mixing.py
      - paddleline/data/pack.py
      - paddleline/data/policies.py
      - paddleline/data/resize.py
      - paddleline/data/samplers.py
      - paddleline/data/sources.py
      - paddleline/data/text.py
      - paddleline/data/thumbnails.py
      - paddleline/data/transforms.py
      - paddleline/deploy/bundle.py
      - paddleline/deploy/runtime.py
      - paddleline/errors.py
      - paddleline/measure/evidence.py
      - paddleline/measure/report
      - paddleline/measure/summary.py
      - paddleline/measure/verdict.py
      - paddleline/models/info.py
      - paddleline/models/lineage.py
      - paddleline/spreadsheet.py
      - paddleline/stored.py
      - paddleline/tasks
      - paddleline/terminal.py
      - paddleline/threads.py
      - paddleline/training/recipe.py

plots:
  - results/train/plots/metrics:
      x: step
  - results/report/plots/variants.csv:
      {template: scatter, x: latency_ms, y: accuracy, title: Accuracy against latency}
  - results/report/plots/classes.csv:
      {template: bar_horizontal_sorted, x: f1, y: class, title: F1 by class}
  - results/report/plots/calibration.csv:
      {x: score, y: right, title: Calibration}
  - results/report/plots/confusion.csv:
      {template: confusion, x: label, y: answer, title: Confusion}
