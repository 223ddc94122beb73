"""A barrel of four layers with its own readout, and events of exact helices in it. Lengths are in mm."""

import csv
import gzip
import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np

FIELD = 2.0
STAVES = {30: 8, 60: 16, 100: 27, 150: 40}
ROWS, COLUMNS, PITCH_U, PITCH_V = 512, 2048, 0.05, 0.1
FIRST_BOARD = 70
CARD = f"""
length_unit = "mm"
field = {FIELD}

[modules]
rows = {ROWS}
columns = {COLUMNS}
pitch_u = {PITCH_U}
pitch_v = {PITCH_V}
thickness = 0.2

[readout]
link = [0, 5]
chip = [6, 6]
adc = [7, 12]
address = [13, 31]
chip_rows = {ROWS}
chip_columns = {COLUMNS // 2}
chips = [{{}}, {{ row = {ROWS - 1}, row_step = -1, column = {COLUMNS // 2} }}]
addresses = [{{ row = {{ bits = [23, 31] }}, column = {{ bits = [13, 22] }} }}]

[calibration]
gain = {{ offset = 100 }}
pedestal = {{ offset = 3 }}

[layers]
radiation_lengths = 0.005
least_cluster_charge = 1000

[search]
min_pt = 0.8
beam_length = 10
"""


@dataclass
class Stave:
    layer: int
    place: int
    radius: float
    azimuth: float

    w = property(lambda self: np.array([np.cos(self.azimuth), np.sin(self.azimuth), 0]))
    u = property(lambda self: np.array([-np.sin(self.azimuth), np.cos(self.azimuth), 0]))


MODULES = [
    Stave(layer, place, radius, 2 * np.pi * place / count)
    for layer, (radius, count) in enumerate(STAVES.items())
    for place in range(count)
]


def write_table(path, header, rows):
    text = "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"
    Path(path).write_bytes(gzip.compress(text.encode()) if str(path).endswith(".gz") else text.encode())
    return path


def read_table(path):
    with gzip.open(path, "rt") if str(path).endswith(".gz") else open(path) as file:
        return list(csv.DictReader(file))


def column(rows, name):
    return np.array([float(row[name]) for row in rows])


def write_detector():
    """Writes the card and its conditions into the working folder."""
    frames = [(i, m.layer, *m.radius * m.w, *m.u, 0, 0, 1, *m.w) for i, m in enumerate(MODULES)]
    write_table("modules.csv", "module,layer,x,y,z,ux,uy,uz,vx,vy,vz,wx,wy,wz", frames)
    chips = [(FIRST_BOARD + m.layer, m.place, chip, i, chip) for i, m in enumerate(MODULES) for chip in (0, 1)]
    write_table("cabling.csv", "board,link,chip_in_link,module,chip_in_module", chips)
    Path("toy.toml").write_text(CARD)
    return "toy.toml"


@dataclass
class Particle:
    charge: int
    pt: float
    phi: float
    cot_theta: float
    z0: float

    def position(self, s):
        curvature = -self.charge * 0.299792458e-3 * FIELD / self.pt
        turned = self.phi + curvature * s
        x, y = (np.sin(turned) - np.sin(self.phi)) / curvature, (np.cos(self.phi) - np.cos(turned)) / curvature
        return np.array([x, y, self.z0 + self.cot_theta * s])

    def hits(self):
        """The module and the position in each layer."""
        for layer, (radius, count) in enumerate(STAVES.items()):
            x, y, _ = self.position(s := radius)
            place = round(np.arctan2(y, x) * count / (2 * np.pi)) % count
            module = sum(list(STAVES.values())[:layer]) + place
            for _ in range(30):
                s += radius - self.position(s) @ MODULES[module].w
            yield module, self.position(s)


def make_event(seed, vertices=(-8.0, 6.0), each=6):
    """Particles from a few vertices, spread in azimuth so that no two share a cluster."""
    random = np.random.default_rng(seed)
    azimuths = np.linspace(-3, 3, len(vertices) * each) + random.uniform(-0.05, 0.05)
    return [
        Particle(int(random.choice([-1, 1])), random.uniform(1, 4), phi, random.uniform(-0.55, 0.55), z0)
        for phi, z0 in zip(azimuths, vertices * each, strict=True)
    ]


def hits_of(event):
    return [(module, *position) for particle in event for module, position in particle.hits()]


def pixels_of(event, adc=40):
    return [
        (module, int(position @ MODULES[module].u / PITCH_U + ROWS / 2), int(position[2] / PITCH_V + COLUMNS / 2), adc)
        for particle in event
        for module, position in particle.hits()
    ]


def raw_event(pixels, further_words=()):
    """Packs the pixels as CARD describes. The further words go to the first board."""
    boards = [list(further_words), [], [], []]
    for module, row, place, adc in pixels:
        chip, place = divmod(place, COLUMNS // 2)
        row = ROWS - 1 - row if chip else row
        boards[MODULES[module].layer].append(row << 23 | place << 13 | adc << 7 | chip << 6 | MODULES[module].place)
    return struct.pack("<I", len(boards)) + b"".join(
        struct.pack(f"<II8s{len(words)}I8s", FIRST_BOARD + i, 4 * len(words) + 16, b"header..", *words, b"trailer.")
        for i, words in enumerate(boards)
    )
