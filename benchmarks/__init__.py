"""One module per benchmark. Its docstring is its method, and `measure` yields its table's rows."""

CHAPTERS = {
    "The search": ("answers", "against_scripts", "budgets", "within_budgets", "pruned_or_smaller"),
    "Few labels": ("few_labels", "all_labels", "out_of_scope", "suggestions", "second_week"),
    "Detection": ("against_nano", "detectors", "detector_training"),
    "Masks": ("against_deeplab", "against_mask_rcnn", "mask_families", "tiles"),
    "Video": ("clips",),
    "Text": ("against_transformers", "students", "encoder_training"),
    "Images to images": ("image_pairs", "unpaired", "generator_training"),
    "The pipeline": ("default_pipeline", "overhead", "finetune", "examples"),
    "Training": (
        "training_speed", "every_processor", "kernels", "train_stage", "time_to_accuracy",
        "precision", "from_scratch", "distillation", "predicted_scaling",
    ),
    "Compression": ("compression", "torch_pruning", "pruning_search", "int8"),
    "Data": ("loader", "data_scale"),
    "Deployment": (
        "interfaces", "agreement", "serving", "serving_limits", "light_install", "watching",
        "drift_alarms", "packages",
    ),
}  # fmt: skip
