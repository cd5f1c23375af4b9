import pytest

ANIMALS = {
    "animal": ["bird", "fish", "insect", "mammal"],
    "bird": ["owl", "sparrow", "eagle", "duck"],
    "owl": ["barn owl", "tawny owl"],
    "fish": ["salmon", "trout", "cod"],
    "insect": ["beetle", "moth", "ant"],
    "mammal": ["wolf", "deer", "otter"],
}


@pytest.fixture(scope="session")
def animals(tmp_path_factory):
    path = tmp_path_factory.mktemp("placement") / "animals.tsv"
    path.write_text("".join(f"{parent}\t{child}\n" for parent in ANIMALS for child in ANIMALS[parent]))
    return path
