name: napari-retina
display_name: napari-retina
categories: [Segmentation, Measurement, Annotation]
contributions:
  commands:
    - id: napari-retina.analyse
      title: Analyse a fundus photograph
      python_name: napari_retina.viewer.analyse:AnalyseDock
    - id: napari-retina.avr
      title: Artery/vein ratio
      python_name: napari_retina.viewer.avr:AvrDock
    - id: napari-retina.tortuosity
      title: Vessel tortuosity
      python_name: napari_retina.viewer.tortuosity:TortuosityDock
    - id: napari-retina.papilledema
      title: Disc swelling
      python_name: napari_retina.viewer.papilledema:PapilledemaDock
    - id: napari-retina.correct
      title: Correct vessels
      python_name: napari_retina.viewer.correct:CorrectDock
    - id: napari-retina.study
      title: Review a folder of photographs
      python_name: napari_retina.viewer.study:StudyDock
    - id: napari-retina.open
      title: Open fundus photographs (napari-retina)...
      python_name: napari_retina.viewer.opening:ask_and_open
    - id: napari-retina.sample
      title: Fundus photograph
      python_name: napari_retina.viewer.contributions:sample
    - id: napari-retina.reader
      title: Read DICOM photographs and saved results
      python_name: napari_retina.viewer.contributions:get_reader
    - id: napari-retina.writer
      title: Save a result
      python_name: napari_retina.viewer.contributions:write_result
  widgets:
    - command: napari-retina.analyse
      display_name: Analyse
    - command: napari-retina.avr
      display_name: AVR
      tabify: true
    - command: napari-retina.tortuosity
      display_name: Tortuosity
      tabify: true
    - command: napari-retina.papilledema
      display_name: Papilledema
      tabify: true
    - command: napari-retina.correct
      display_name: Correct
      tabify: true
    - command: napari-retina.study
      display_name: Study
  readers:
    - command: napari-retina.reader
      filename_patterns: ["*.retina", "*.dcm", "*.dicom"]
  writers:
    - command: napari-retina.writer
      display_name: result
      layer_types: ["image*", "labels+", "shapes*", "points*"]
      filename_extensions: [".retina"]
  sample_data:
    - command: napari-retina.sample
      key: retina
      display_name: Fundus photograph
  menus:
    napari/file/io_utilities:
      - command: napari-retina.open
    napari/layers/segment:
      - command: napari-retina.analyse
    napari/layers/measure:
      - command: napari-retina.avr
      - command: napari-retina.tortuosity
      - command: napari-retina.papilledema
    napari/layers/annotate:
      - command: napari-retina.correct
      - command: napari-retina.study
