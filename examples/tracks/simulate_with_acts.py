"""Simulates pions in the pixels of ACTS's generic detector with Fatras, and writes ACTS's CSV files.

usage: python simulate_with_acts.py FOLDER [--events N]

It needs the package pyacts. The field is uniform, and the hits are smeared by Gaussians.
"""

import argparse
import json
from pathlib import Path

import acts
import acts.examples
from acts.examples import simulation

UNITS = acts.UnitConstants
PIXEL_VOLUMES = (7, 8, 9)
RESOLUTION_MM = 0.015


def write_smearing(path: Path) -> None:
    """Writes ACTS's digitisation file. Only the volumes that it lists give measurements."""
    smearing = [{"index": axis, "mean": 0.0, "stddev": RESOLUTION_MM, "type": "Gauss"} for axis in (0, 1)]
    header = {"format-version": 0, "value-identifier": "digitization-configuration"}
    entries = [{"volume": volume, "value": {"smearing": smearing}} for volume in PIXEL_VOLUMES]
    path.write_text(json.dumps({"acts-geometry-hierarchy-map": header, "entries": entries}))


def simulate(folder: Path, events: int, seed: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_smearing(folder / "smearing.json")
    detector = acts.examples.GenericDetector(logLevel=acts.logging.WARNING)
    geometry = detector.trackingGeometry()
    field = acts.ConstantBField(acts.Vector3(0, 0, 2 * UNITS.T))
    random = acts.examples.RandomNumbers(seed=seed)
    steps = acts.examples.Sequencer(events=events, numThreads=1, logLevel=acts.logging.WARNING, outputDir=str(folder))
    beam = acts.Vector4(0.0125 * UNITS.mm, 0.0125 * UNITS.mm, 55.5 * UNITS.mm, 0)
    simulation.addParticleGun(
        steps,
        momentumConfig=simulation.MomentumConfig(1 * UNITS.GeV, 10 * UNITS.GeV, transverse=True, logUniform=True),
        etaConfig=simulation.EtaConfig(-3.5, 3.5, uniform=True),
        particleConfig=simulation.ParticleConfig(20, acts.PdgParticle.ePionPlus, randomizeCharge=True),
        multiplicity=25,
        vtxGen=acts.examples.GaussianVertexGenerator(mean=acts.Vector4(0, 0, 0, 0), stddev=beam),
        rnd=random,
        outputDirCsv=folder,
    )
    simulation.addFatras(steps, geometry, field, rnd=random, outputDirCsv=folder)
    simulation.addDigitization(steps, geometry, field, folder / "smearing.json", outputDirCsv=folder, rnd=random)
    steps.addWriter(
        acts.examples.CsvTrackingGeometryWriter(
            level=acts.logging.WARNING, trackingGeometry=geometry, outputDir=str(folder), writePerEvent=False
        )
    )
    steps.run()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--events", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    simulate(arguments.folder, arguments.events, arguments.seed)
