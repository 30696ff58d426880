import json

from regkit.workspace import doctor


def test_a_sound_installation_has_no_fault():
    assert not any(doctor.examine().values())


def test_a_kernel_from_another_environment_is_found(tmp_path, monkeypatch):
    kernel = tmp_path / "kernels" / "python3"
    kernel.mkdir(parents=True)
    spec = {
        "argv": [str(tmp_path / "other" / "python")],
        "display_name": "Other",
        "language": "python",
    }
    (kernel / "kernel.json").write_text(json.dumps(spec))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    (fault,) = doctor.kernel_faults()
    assert "other" in fault.cause and str(kernel) in fault.remedy


def test_disabled_widgets_are_found(tmp_path, monkeypatch):
    (tmp_path / "labconfig").mkdir()
    (tmp_path / "labconfig/page_config.json").write_text(
        '{"disabledExtensions": {"anywidget": true}}'
    )
    monkeypatch.setenv("JUPYTER_CONFIG_PATH", str(tmp_path))
    (fault,) = doctor.widget_faults()
    assert fault.remedy == "jupyter labextension enable anywidget"


def test_clashing_versions_are_found(tmp_path, monkeypatch):
    (tmp_path / "demo-1.dist-info").mkdir()
    needs = "Name: demo\nVersion: 1\nRequires-Dist: numpy<1\nRequires-Dist: absent; extra == 'x'\n"
    (tmp_path / "demo-1.dist-info/METADATA").write_text(needs)
    monkeypatch.syspath_prepend(tmp_path)
    (fault,) = doctor.version_faults("demo")
    assert fault.remedy.endswith('install "numpy<1"')


def test_an_unsupported_python_is_found(tmp_path, monkeypatch):
    (tmp_path / "demo-1.dist-info").mkdir()
    (tmp_path / "demo-1.dist-info/METADATA").write_text("Name: demo\nRequires-Python: <3.9\n")
    monkeypatch.syspath_prepend(tmp_path)
    (fault,) = doctor.version_faults("demo")
    assert "needs Python <3.9" in fault.cause


def test_a_file_that_hides_a_library_is_found(tmp_path, monkeypatch):
    (tmp_path / "pandas.py").touch()
    monkeypatch.chdir(tmp_path)
    (fault,) = doctor.import_faults()
    assert "pandas.py" in fault.cause
