"""Labels in tables."""

import json

from layouts.parts import (
    ITEMS,
    MASK,
    TREES,
    Case,
    case,
    flags,
    images,
    in_splits,
    multi,
    numbered,
    part,
    rows,
    several,
    split_of,
    studio_task,
    text,
    two_way,
    unlabelled,
    workbook,
)


@case
def roboflow_multiclass():
    tables = {
        f"{folder}/_classes.csv": text(
            "filename, ash, birch, oak", (f"{i}.jpg, {flags([c])}" for i, c in part(split))
        )
        for split, folder in (("train", "train"), ("val", "valid"), ("test", "test"))
    }
    return Case(in_splits("{s}/{i}.jpg", val="valid"), tables)


@case
def ham10000():
    table = rows("lesion_id,image_id,dx,age", "HAM_{i},ISIC_{i},{c},4{n}")
    files = {f"part_{1 + i // 18}/ISIC_{i}.jpg": c for i, c in ITEMS}
    return Case(files, {"skin_metadata.csv": table})


@case
def fashion_products():
    lines = (f"{i + 50},{['Men', 'Women'][i % 2]},{c},2012" for i, c in ITEMS)
    files = {f"images/{i + 50}.jpg": c for i, c in ITEMS}
    table = {"styles.csv": text("id,gender,articleType,year", lines)}
    return Case(files, table, "gender, articleType", {"label_column": "articleType"})


@case
def folders_beside_widths():
    table = text("file,width", (f"{c}/{i}.jpg,{32 << i % 2}" for i, c in ITEMS))
    return Case(images("{c}/{i}.jpg"), {"metadata.csv": table})


@case
def folders_beside_other_labels():
    table = text("file,label", (f"{c}/{i}.jpg,{['day', 'night'][i % 2]}" for i, c in ITEMS))
    return Case(images("{c}/{i}.jpg"), {"light.csv": table}, "light.csv", {"layout": "folders"})


@case
def kaggle_ids():
    files = numbered("train/p_{i}.jpg") | unlabelled("test/p_{i}.jpg")
    others = [f"p_{i}" for i in range(100, 106)]
    tables = {
        "train.csv": rows("id_code,diagnosis", "p_{i},{n}"),
        "test.csv": text("id_code", others),
        "sample_submission.csv": text("id_code,diagnosis", (f"{name},0" for name in others)),
    }
    labelled = {file: label and (label, "train") for file, label in files.items()}
    return Case(labelled, tables, reported=("unlisted",))


@case
def numbers_as_ids_beside_an_index():
    table = text(",id,label", (f"{i},{35 - i},{c}" for i, c in ITEMS))
    return Case({f"{35 - i}.jpg": c for i, c in ITEMS}, {"labels.csv": table})


@case
def ten_of_many_listed():
    files = images("{i}.jpg", ITEMS[:10]) | unlabelled("{i}.jpg", 30)
    table = rows("file,label", "{i}.jpg,{c}", ITEMS[:10])
    return Case(files, {"labels.csv": table}, reported=("unlisted",))


@case
def bars_under_label():
    table = text("file,label", (f"{i}.jpg,{'|'.join(several(i))}" for i, _ in ITEMS))
    return Case(multi(), {"labels.csv": table})


@case
def spaces_under_label():
    table = text("file,label", (f"{i}.jpg,{' '.join(several(i))}" for i, _ in ITEMS))
    return Case(multi(), {"labels.csv": table}, "--label-separator", {"label_separator": "space"})


@case
def names_that_share_a_word():
    names = ["hot dog", "dog", "red fox", "arctic fox"]
    table = text("file,labels", (f"{i}.jpg,{names[i % 4]}" for i, _ in ITEMS))
    return Case({f"{i}.jpg": names[i % 4] for i, _ in ITEMS}, {"labels.csv": table})


@case
def several_ids_in_a_list():
    files = multi(numbers=True)
    return Case(files, {"labels.txt": text("", (f"{f} {' '.join(v)}" for f, v in files.items()))})


@case
def two_ids_on_every_line():
    table = text("", (f"{i}.jpg {i % 3} {3 + i % 2}" for i, _ in ITEMS))
    files = {f"{i}.jpg": [str(i % 3), str(3 + i % 2)] for i, _ in ITEMS}
    return Case(files, {"list.txt": table}, "--label-column", {"label_column": "2,3"})


@case
def signed_flags():
    table = text("", (f"{i}.jpg\t{flags(several(i), off='-1')}" for i, _ in ITEMS))
    return Case(multi(numbers=True), {"list.txt": table})


@case
def celeba():
    lines = (f"{i}.jpg  {flags(several(i), ' 1', '-1', ' ')}" for i, _ in ITEMS)
    table = text("36\nash birch oak", lines)
    return Case(multi("img_align_celeba/{i}.jpg"), {"list_attr_celeba.txt": table})


@case
def planet():
    table = text("image_name,tags", (f"train_{i},{' '.join(several(i))}" for i, _ in ITEMS))
    files = {file: (tags, "train") for file, tags in multi("train-jpg/train_{i}.jpg").items()}
    return Case(files, {"train_v2.csv": table})


@case
def chest_xray14():
    header = "Image Index,Finding Labels,Follow-up #,Patient ID,Patient Gender,"
    lines = (f"{i}.png,{'|'.join(several(i))},0,{i // 2},{'MF'[i % 2]}," for i, _ in ITEMS)
    files = {f"images_00{i % 2}/images/{i}.png": (several(i), two_way(i)) for i, _ in ITEMS}
    tables = {
        "Data_Entry_2017.csv": text(header, lines),
        "train_val_list.txt": rows("", "{i}.png", part("train", two_way)),
        "test_list.txt": rows("", "{i}.png", part("test", two_way)),
    }
    return Case(files, tables)


@case
def isic_one_hot():
    lines = (f"ISIC_{i},{flags([c], '1.0', '0.0')}" for i, c in ITEMS)
    files = {f"ISIC_Training_Input/ISIC_{i}.jpg": (c, "train") for i, c in ITEMS}
    return Case(files, {"ISIC_Training_GroundTruth.csv": text("image,ash,birch,oak", lines)})


@case
def one_row_per_label():
    table = text("file,label", (f"{i}.jpg,{name}" for i, _ in ITEMS for name in several(i)))
    return Case(multi(), {"labels.csv": table}, "--multi-label", {"multi_label": True})


@case
def lists_written_by_pandas():
    table = text("file,genre", (f'{i}.jpg,"{several(i)}"' for i, _ in ITEMS))
    return Case(multi(), {"labels.csv": table})


@case
def padded_numbers():
    table = rows("file,label", "{i}.jpg,00{n}")
    return Case({f"{i}.jpg": f"00{i % 3}" for i, _ in ITEMS}, {"labels.csv": table})


@case
def stars():
    tables = {"labels.csv": rows("file,label", "{i}.jpg,{n} star")}
    tables["classes.txt"] = "0 star\n1 star\n2 star\n"
    return Case({f"{i}.jpg": f"{i % 3} star" for i, _ in ITEMS}, tables)


@case
def stars_by_id():
    tables = {"train.txt": rows("", "{i}.jpg {n}"), "classes.txt": "1 star\n2 stars\n3 stars\n"}
    names = ["1 star", "2 stars", "3 stars"]
    return Case({f"{i}.jpg": (names[i % 3], "train") for i, _ in ITEMS}, tables)


@case
def scores():
    table = text("file,target", (f"{i}.jpg,{i * 0.37:.2f}" for i, _ in ITEMS))
    return Case(images("{i}.jpg"), {"labels.csv": table}, "measurements")


@case
def flickr_captions():
    lines = (f"{i}.jpg,A tall {c} stands in field {i} ." for i, c in ITEMS)
    return Case(images("Images/{i}.jpg"), {"captions.txt": text("image,caption", lines)}, "caption")


@case
def gtsrb():
    header = "Filename;Width;Height;Roi.X1;Roi.Y1;Roi.X2;Roi.Y2;ClassId"
    tables = {
        f"Images/0000{n}/GT-0000{n}.csv": rows(header, "{i}.jpg;40;32;5;5;30;30;{n}", ITEMS[n::3])
        for n in range(3)
    }
    return Case({f"Images/0000{i % 3}/{i}.jpg": f"0000{i % 3}" for i, _ in ITEMS}, tables)


@case
def tiny_imagenet():
    files = {f"train/{c}/images/{i}.jpg": (c, "train") for i, c in part("train")}
    files |= {f"val/images/val_{i}.jpg": (c, "val") for i, c in part("val")}
    table = rows("", "val_{i}.jpg\t{c}\t0\t{n}\t30\t31", part("val"))
    return Case(files | unlabelled("test/images/test_{i}.jpg"), {"val/val_annotations.txt": table})


@case
def folders_and_a_test_table():
    files = {f"train/{c}/{i}.jpg": (c, "train") for i, c in part("train")}
    files |= {f"test/{i}.jpg": (c, "test") for i, c in part("test")}
    return Case(files, {"test.csv": rows("file,label", "{i}.jpg,{c}", part("test"))})


@case
def cub200():
    tables = {
        "images.txt": rows("", "{i} {c}/x_{i}.jpg"),
        "image_class_labels.txt": rows("", "{i} {n}"),
        "classes.txt": "0 ash\n1 birch\n2 oak\n",
    }
    return Case(images("images/{c}/x_{i}.jpg"), tables)


@case
def food101():
    tables = {f"meta/{s}.txt": rows("", "{c}/{i}", part(s, two_way)) for s in ("train", "test")}
    tables["meta/classes.txt"] = text("", TREES)
    return Case(in_splits("images/{c}/{i}.jpg", two_way), tables)


@case
def oxford_pets():
    files = {f"images/{c}_{i}.jpg": (str(i % 3), two_way(i)) for i, c in ITEMS}
    tables = {
        f"annotations/{name}.txt": text(
            "", (f"{c}_{i} {i % 3} {1 + i % 3 // 2} {1 + i % 3 % 2}" for i, c in part(s, two_way))
        )
        for name, s in (("trainval", "train"), ("test", "test"))
    }
    trimaps = {f"annotations/trimaps/{c}_{i}.png": MASK for i, c in ITEMS}
    return Case(files, tables | trimaps, "--label-column", {"label_column": "2"})


@case
def aircraft():
    tables = {
        f"data/images_{level}_{s}.txt": rows("", form, part(s))
        for level, form in (("variant", "{i:07} {c}"), ("manufacturer", "{i:07} maker {n}"))
        for s in ("train", "val", "test")
    }
    settings = {"label_file": "data/images_variant_train.txt"}
    return Case(in_splits("data/images/{i:07}.jpg"), tables, "--label-file", settings)


@case
def imagenette():
    lines = (f"{two_way(i)}/{c}/{i}.jpg,{c},{TREES[i % 2]},{i >= 24}" for i, c in ITEMS)
    table = text("path,noisy_labels_0,noisy_labels_50,is_valid", lines)
    return Case(in_splits("{s}/{c}/{i}.jpg", two_way), {"noisy_imagenette.csv": table})


@case
def fastai_is_valid():
    table = text("name,label,is_valid", (f"{i}.jpg,{c},{i >= 24}" for i, c in ITEMS))
    files = {f"images/{i}.jpg": (c, "val" if i >= 24 else "train") for i, c in ITEMS}
    return Case(files, {"labels.csv": table})


@case
def vertex_ai():
    uses = {"train": "TRAIN", "val": "VALIDATION", "test": "TEST"}
    lines = (f"{uses[split_of(i)]},gs://bucket/x/{i}.jpg,{','.join(several(i))}" for i, _ in ITEMS)
    files = {f"photos/{i}.jpg": (several(i), split_of(i)) for i, _ in ITEMS}
    return Case(files, {"import.csv": text("", lines)})


@case
def paths_of_another_machine():
    table = rows("path,label", "C:\\Users\\me\\trees\\{c}\\{i}.jpg,{n}")
    return Case(numbered("{c}/{i}.jpg"), {"labels.csv": table})


@case
def hugging_face():
    tables = {
        f"{s}/metadata.jsonl": rows("", '{{"file_name": "{i}.jpg", "label": "{c}"}}', part(s))
        for s in ("train", "val", "test")
    }
    return Case(in_splits("{s}/{i}.jpg"), tables)


@case
def fiftyone():
    labels = {"classes": TREES, "labels": {f"x{i}": i % 3 for i, _ in ITEMS}}
    return Case(images("data/x{i}.jpg"), {"labels.json": labels})


@case
def label_studio():
    tasks = [studio_task(f"/data/upload/3/{i:08x}-my_tree_{i}.jpg", [c]) for i, c in ITEMS]
    return Case(images("my tree {i}.jpg"), {"project-3-at-2026-01-05.json": tasks})


@case
def label_studio_csv():
    header = "annotation_id,annotator,choice,created_at,id,image,lead_time"
    table = rows(header, "{i},1,{c},2026-01-05,{i},/data/local-files/?d=my%20trees/{i}.jpg,2.{i}")
    return Case(images("my trees/{i}.jpg"), {"project-3.csv": table})


@case
def spreadsheet():
    content = [["My trees"], [], ["Photo", "Species"], *([f"{i}.jpg", c] for i, c in ITEMS)]
    return Case(images("photos/{i}.jpg"), {"trees.xlsx": workbook(Notes=[["hi"]], Trees=content)})


@case
def oxford_flowers():
    return Case(images("jpg/image_{i:05}.jpg"), {"imagelabels.mat": b"MATLAB"}, "imagelabels.mat")


@case
def kaggle_sports():
    lines = (f"{i % 3},{split_of(i)}/{c}/{i}.jpg,{c},{split_of(i)}" for i, c in ITEMS)
    table = text("class id,filepaths,labels,data set", lines)
    return Case(in_splits("{s}/{c}/{i}.jpg"), {"sports.csv": table})


@case
def cassava():
    files = {f"train_images/{i + 50}.jpg": (str(i % 3), "train") for i, _ in ITEMS}
    tables = {
        "train.csv": text("image_id,label", (f"{i + 50}.jpg,{i % 3}" for i, _ in ITEMS)),
        "label_num_to_disease_map.json": dict(enumerate(TREES)),
    }
    return Case(files | unlabelled("test_images/{i}.jpg"), tables, reported=("unlisted",))


@case
def kaggle_cifar():
    files = {f"train/{i}.png": (c, "train") for i, c in ITEMS}
    files |= dict.fromkeys(f"test/{i}.png" for i in range(50))
    return Case(files, {"trainLabels.csv": rows("id,label", "{i},{c}")}, reported=("unlisted",))


@case
def protein_atlas():
    files = {f"train/a{i}_{dye}.png": None for i, _ in ITEMS for dye in ("red", "green", "blue")}
    return Case(files, {"train.csv": rows("Id,Target", "a{i},{n} 7")}, "train.csv")


@case
def places365():
    files = {f"data_256/{c[0]}/{c}/{i:08}.jpg": (str(i % 3), "train") for i, c in ITEMS}
    tables = {
        "places365_train_standard.txt": text(
            "", (f"/{c[0]}/{c}/{i:08}.jpg {i % 3}" for i, c in ITEMS)
        ),
        "categories_places365.txt": text("", (f"/{c[0]}/{c} {n}" for n, c in enumerate(TREES))),
    }
    return Case(files, tables)


@case
def mit_indoor():
    tables = {
        f"{s.title()}Images.txt": rows("", "{c}/{i}.jpg", part(s, two_way))
        for s in ("train", "test")
    }
    return Case(in_splits("Images/{c}/{i}.jpg", two_way), tables)


@case
def online_products():
    header = "image_id class_id super_class_id path"
    files = {f"thing_final/{i}_0.JPG": (str(i % 3), two_way(i)) for i, _ in ITEMS}
    form = "{i} {n} 1 thing_final/{i}_0.JPG"
    tables = {f"Ebay_{s}.txt": rows(header, form, part(s, two_way)) for s in ("train", "test")}
    return Case(files, tables)


@case
def mxnet_list():
    return Case(
        numbered("photos/x{i}.jpg"), {"all.lst": rows("", "{i}\t{n}.000000\tphotos/x{i}.jpg")}
    )


@case
def sagemaker_manifest():
    def line(i, c):
        about = {"class-name": c, "confidence": 0.9, "type": "groundtruth/image-classification"}
        return json.dumps({"source-ref": f"s3://b/{i}.jpg", "job": i % 3, "job-metadata": about})

    return Case(images("{i}.jpg"), {"output.manifest": text("", (line(*item) for item in ITEMS))})


@case
def open_images():
    lines = (f"a{i},verification,{t},{int(t == c)}" for i, c in ITEMS for t in TREES)
    table = {"annotations.csv": text("ImageID,Source,LabelName,Confidence", lines)}
    return Case(images("a{i}.jpg"), table, "Confidence")


@case
def inaturalist():
    document = {
        "images": [{"id": i, "file_name": f"all/{i}.jpg"} for i, _ in ITEMS],
        "annotations": [{"id": i, "image_id": i, "category_id": i % 3} for i, _ in ITEMS],
        "categories": [{"id": n, "name": c} for n, c in enumerate(TREES)],
    }
    return Case(images("all/{i}.jpg"), {"species.json": document})


@case
def covidx():
    tables = {
        f"{s}.txt": rows("", "p{i} x-{i}.png {c} cohen", part(s, two_way))
        for s in ("train", "test")
    }
    return Case(in_splits("{s}/x-{i}.png", two_way), tables, "--label-column", {"label_column": 3})


@case
def labelbox():
    def line(i, c):
        answer = {"name": "tree", "radio_answer": {"name": c}}
        label = {"annotations": {"objects": [], "classifications": [answer]}}
        row = {"external_id": f"{i}.jpg"}
        return json.dumps({"data_row": row, "projects": {"p1": {"labels": [label]}}})

    return Case(
        images("{i}.jpg"),
        {"export.ndjson": text("", (line(*item) for item in ITEMS))},
        "export.ndjson",
    )


@case
def cvat_tags():
    tags = "".join(f'<image id="{i}" name="{i}.jpg"><tag label="{c}"/></image>' for i, c in ITEMS)
    table = {"annotations.xml": f"<annotations>{tags}</annotations>"}
    return Case(images("images/{i}.jpg"), table, "annotations.xml")


@case
def dog_breeds():
    files = {f"train/{i * 7919:08x}.jpg": c for i, c in ITEMS} | unlabelled("test/f{i}.jpg")
    table = text("id,breed", (f"{i * 7919:08x},{c}" for i, c in ITEMS))
    labelled = {file: label and (label, "train") for file, label in files.items()}
    return Case(labelled, {"labels.csv": table}, reported=("unlisted",))


@case
def plant_pathology():
    table = text("image,labels", (f"{i}.jpg,{' '.join(several(i))}" for i, _ in ITEMS))
    files = {file: (own, "train") for file, own in multi("train_images/{i}.jpg").items()}
    return Case(files, {"train.csv": table})


@case
def describable_textures():
    tables = {
        f"labels/{s}{fold}.txt": rows(
            "", "{c}/{c}_{i}.jpg", part(s, lambda i, n=fold: split_of((i + 5 * n) % 36))
        )
        for s in ("train", "val", "test")
        for fold in (1, 2)
    }
    tables["labels/labels_joint_anno.txt"] = rows("", "{c}/{c}_{i}.jpg {c}")
    return Case(images("images/{c}/{c}_{i}.jpg"), tables, reported=("unused",))


@case
def deep_fashion():
    lines = (f"img/Top_{i // 2}/img_{i}.jpg          {i // 2 % 3 + 1}" for i, _ in ITEMS)
    table = {"Anno/list_category_img.txt": text("36\nimage_name  category_label", lines)}
    files = {f"img/Top_{i // 2}/img_{i}.jpg": str(i // 2 % 3 + 1) for i, _ in ITEMS}
    return Case(files, table, "--label-file", {"label_file": "list_category_img.txt"})


@case
def eurosat():
    tables = {
        f"{name}.csv": rows(",Filename,Label,ClassName", "{i},{c}/{c}_{i}.jpg,{n},{c}", part(s))
        for name, s in (("train", "train"), ("validation", "val"), ("test", "test"))
    }
    return Case({f"{c}/{c}_{i}.jpg": (str(i % 3), split_of(i)) for i, c in ITEMS}, tables)


@case
def fair_face():
    def table(split):
        lines = (
            f"{split}/{i}.jpg,{i % 4}0-{i % 4}9,{'MF'[i % 2]},{c},True" for i, c in part(split)
        )
        return text("file,age,gender,race,service_test", lines)

    files = {file: own for file, own in in_splits("{s}/{i}.jpg").items() if own[1] != "test"}
    tables = {f"fairface_label_{split}.csv": table(split) for split in ("train", "val")}
    return Case(files, tables, "age, gender, race", {"label_column": "race"})


@case
def hateful_memes():
    form = '{{"id": {i}, "img": "img/{i:05}.png", "label": {n}, "text": "meme number {i}"}}'
    tables = {
        f"{name}.jsonl": rows("", form, part(s)) for name, s in (("train", "train"), ("dev", "val"))
    }
    tables["test.jsonl"] = rows("", '{{"id": {i}, "img": "img/{i:05}.png"}}', part("test"))
    files = {f"img/{i:05}.png": (str(i % 3), split_of(i)) if i < 30 else None for i, _ in ITEMS}
    return Case(files, tables, reported=("unlisted",))


@case
def azure_ml():
    def line(i):
        details = {"format": "jpg", "width": 40, "height": 32}
        url = f"azureml://datastores/store/paths/trees/{i}.jpg"
        return json.dumps({"image_url": url, "image_details": details, "label": several(i)})

    return Case(multi("trees/{i}.jpg"), {"labeled.jsonl": text("", (line(i) for i, _ in ITEMS))})


@case
def chexpert():
    header = "Path,Sex,Age,Frontal/Lateral,No Finding,Edema,Fracture"
    marks = ["1.0,,", ",1.0,0.0", ",-1.0,1.0"]
    lines = (
        f"train/patient{i}/study1/view1.jpg,Male,6{i % 9},Frontal,{marks[i % 3]}" for i, _ in ITEMS
    )
    files = {f"train/patient{i}/study1/view1.jpg": None for i, _ in ITEMS}
    return Case(files, {"train.csv": text(header, lines)}, "which column")


@case
def stylegan():
    table = {"dataset.json": {"labels": [[f"0000{i % 2}/img{i}.png", i % 3] for i, _ in ITEMS]}}
    files = {f"0000{i % 2}/img{i}.png": str(i % 3) for i, _ in ITEMS}
    return Case(files, table, "--label-file", {"label_file": "dataset.json"})


@case
def mmpretrain():
    listed = [{"img_path": f"x_{i}.jpg", "gt_label": i % 3} for i, _ in ITEMS]
    table = {"annotations/all.json": {"metainfo": {"classes": TREES}, "data_list": listed}}
    return Case(images("data/x_{i}.jpg"), table)


@case
def melanoma():
    header = "image_name,patient_id,sex,age_approx,diagnosis,benign_malignant,target"
    lines = (f"ISIC_{i},IP_{i // 3},male,45.0,{c},{'bm'[i % 2]},{i % 2}" for i, c in ITEMS)
    files = {f"jpeg/train/ISIC_{i}.jpg": (str(i % 2), "train") for i, _ in ITEMS}
    others = (f"ISIC_{i},IP_{i // 3},{'MF'[i % 2]},45.0" for i in range(100, 112))
    tables = {
        "train.csv": text(header, lines),
        "test.csv": text("image_name,patient_id,sex,age_approx", others),
    }
    return Case(files | unlabelled("jpeg/test/ISIC_{i}.jpg", 12), tables, reported=("unlisted",))


@case
def state_farm():
    files = {f"imgs/train/c{i % 3}/img_{i}.jpg": (f"c{i % 3}", "train") for i, _ in ITEMS}
    table = text("subject,classname,img", (f"p00{i % 4},c{i % 3},img_{i}.jpg" for i, _ in ITEMS))
    files |= unlabelled("imgs/test/img_{i}.jpg")
    return Case(files, {"driver_imgs_list.csv": table}, reported=("unlabelled",))


@case
def butterflies():
    files = {f"train/Image_{i}.jpg": (c, "train") for i, c in ITEMS}
    files |= dict.fromkeys(f"test/Image_{i}.jpg" for i in range(12))
    tables = {
        "Training_set.csv": rows("filename,label", "Image_{i}.jpg,{c}"),
        "Testing_set.csv": rows("filename", "Image_{i}.jpg", ITEMS[:12]),
    }
    return Case(files, tables, reported=("unlisted",))


@case
def retinopathy():
    files = {f"train/{i // 2}_{['left', 'right'][i % 2]}.jpeg": str(i % 3) for i, _ in ITEMS}
    table = text("image,level", (f"{file[6:-5]},{level}" for file, level in files.items()))
    return Case({f: (level, "train") for f, level in files.items()}, {"trainLabels.csv": table})


@case
def google_landmarks():
    names = {f"{i * 7919:06x}e": str(i % 3) for i, _ in ITEMS}
    files = {f"train/{'/'.join(n[3:6])}/{n}.jpg": (own, "train") for n, own in names.items()}
    table = text(
        "id,url,landmark_id", (f"{n},https://a.b/{n[::-1]}.jpg,{v}" for n, v in names.items())
    )
    return Case(files, {"train.csv": table})


@case
def mini_imagenet():
    tables = {
        f"{s}.csv": rows("filename,label", "{c}{i:08}.jpg,{c}", part(s))
        for s in ("train", "val", "test")
    }
    return Case({f"images/{c}{i:08}.jpg": (c, split_of(i)) for i, c in ITEMS}, tables)


@case
def waterbirds():
    header = "img_id,img_filename,y,split,place,place_filename"
    lines = (f"{i},{c}/b{i}.jpg,{i % 2},{i // 12},{i % 4 // 2},/o/ocean/{i}x.jpg" for i, c in ITEMS)
    files = {f"{c}/b{i}.jpg": (str(i % 2), ["train", "val", "test"][i // 12]) for i, c in ITEMS}
    settings = {"label_column": "y", "split_names": {"0": "train", "1": "val", "2": "test"}}
    return Case(files, {"metadata.csv": text(header, lines)}, "metadata.csv", settings)


@case
def domain_net():
    tables = {
        f"{domain}_{s}.txt": rows("", domain + "/{c}/{i}.jpg {n}", part(s, two_way))
        for domain in ("clipart", "real")
        for s in ("train", "test")
    }
    files = {
        f"{domain}/{c}/{i}.jpg": (str(i % 3), two_way(i))
        for domain in ("clipart", "real")
        for i, c in ITEMS
    }
    return Case(files, tables)


@case
def playing_cards():
    names = ["joker"] + [f"{n} of {suit}" for n in ("ace", "two", "ten") for suit in "♠♥♦♣"]
    files = {f"{i}.jpg": names[i % 13] for i in range(39)}
    return Case(files, {"cards.csv": text("filepaths,labels", map(",".join, files.items()))})


@case
def a_name_made_of_two_others():
    names = ["orange", "juice", "orange juice", "ice cream"]
    files = {f"{i}.jpg": names[i % 4] for i, _ in ITEMS}
    table = {"labels.csv": text("file,labels", map(",".join, files.items()))}
    return Case(files, table, "orange juice", {"label_separator": "none"})


@case
def lists_in_a_folder_named_for_a_split():
    tables = {
        f"test_run/{s}.txt": rows("", "{i}.jpg {c}", part(s)) for s in ("train", "val", "test")
    }
    return Case(in_splits("test_run/{i}.jpg"), tables)


@case
def a_heading_that_names_an_image():
    table = text("0,1", (f"{i}.jpg,{c}" for i, c in ITEMS))
    return Case(images("{i}.jpg"), {"labels.csv": table})


@case
def flags_that_a_split_lacks():
    files = {f"train/{i}.jpg": (c, "train") for i, c in part("train")}
    files |= {f"test/{i}.jpg": (TREES[i % 2], "test") for i, _ in part("test")}
    lines = (f"{i}.jpg,{flags([c])}" for i, c in part("train"))
    others = (f"{i}.jpg,{1 - i % 2},{i % 2}" for i, _ in part("test"))
    tables = {
        "train/_classes.csv": text("filename,ash,birch,oak", lines),
        "test/_classes.csv": text("filename,ash,birch", others),
    }
    return Case(files, tables)


@case
def folders_and_a_list_of_the_held_out():
    table = rows("", "{c}/{i}.jpg {n}", part("test", two_way))
    return Case(in_splits("{c}/{i}.jpg", two_way), {"test.txt": table})


@case
def folders_and_a_test_table_of_other_labels():
    files = {f"train/{c}/{i}.jpg": (c, "train") for i, c in part("train")}
    files |= dict.fromkeys(f"test/{i}.jpg" for i, _ in part("test"))
    table = {"test.csv": rows("file,label", "{i}.jpg,{n}", part("test"))}
    return Case(files, table, "test.csv gives 0, 1, 2", {"layout": "folders"})
