import matplotlib.pyplot as plt
import numpy as np

from cyclegan.plots import BLUE, gallery, use_style


def test_gallery_labels_rows_and_maps_values_to_colours(monkeypatch):
    plt.switch_backend("agg")
    monkeypatch.setattr(plt, "show", lambda: None)
    with plt.rc_context():
        use_style()
        gallery({"dark": -np.ones((3, 4, 4, 3)), "grey": np.zeros((3, 4, 4, 3))})
        assert plt.rcParams["axes.prop_cycle"].by_key()["color"][0] == BLUE
    grid = plt.gcf().axes
    plt.close()
    assert [axes.get_ylabel() for axes in grid] == ["dark", "", "", "grey", "", ""]
    assert [axes.images[0].get_array().max() for axes in grid] == [0, 0, 0, 0.5, 0.5, 0.5]
