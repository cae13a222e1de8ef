"""Built-in markers, by the name that stands in for a file. They are model-chosen textbook genes."""

MARKER_SETS = {
    "brain": {  # Case is ignored, so these serve for mouse too.
        "Excitatory neuron": ["SLC17A7", "SATB2", "NRGN"],
        "Inhibitory neuron": ["GAD1", "GAD2", "SLC32A1"],
        "Astrocyte": ["AQP4", "GFAP", "GJA1"],
        "Oligodendrocyte": ["MBP", "MOG", "PLP1"],
        "Oligodendrocyte precursor": ["PDGFRA", "CSPG4", "VCAN"],
        "Microglia": ["CSF1R", "C1QA", "P2RY12"],
        "Endothelial": ["CLDN5", "FLT1"],
    },
    "pbmc": {
        "T": ["CD3D", "CD3E", "CD8A", "IL7R"],
        "B": ["CD79A", "MS4A1"],
        "NK": ["NKG7", "GNLY"],
        "Monocyte": ["LYZ", "S100A8", "FCGR3A"],
        "Dendritic": ["FCER1A", "CST3"],
    },
}
