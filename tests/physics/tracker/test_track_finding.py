"""The stages of the tracking chain against SciPy and plain loops, on input that is far denser than a real event."""

from pathlib import Path

import numpy as np
import pytest
import toy_tracker as toy
from scipy import ndimage
from toy_tracker import column, read_table, write_table

from support import hemera

LISTED_CUTS = """
[pairs]
0-1 = { max_dphi = 0.4, inner_z = [-15, 10] }
1-2 = { max_dphi = 0.3, max_dr = 40 }
0-2 = { max_dphi = 0.5 }
2-3 = { max_dphi = 0.3, may_start_a_track = false }

[doublets]
max_z0 = 30
min_radius = 110

[links]
max_curvature = 0.004
fishbone_min_cos2 = 0.999

[vertices]
max_dz = 1
max_seed_error = 1
"""
PAIRS = {(0, 1): (0.4, -15, 10, 99), (1, 2): (0.3, -999, 999, 40), (0, 2): (0.5, -999, 999, 99)}
PAIRS[2, 3] = (0.3, -999, 999, 99)
MAX_ANGLE, MAX_D0 = 0.08, 3.0


@pytest.fixture(autouse=True)
def detector(own_folder):
    toy.write_detector()


@pytest.mark.parametrize("occupancy", [0.15, 0.4])
def test_clusters_are_scipy_s_with_pixels_that_repeat(occupancy):
    random = np.random.default_rng(3)
    pixels, expected = [], []
    for module, (first_row, first_column) in enumerate([(0, 0), (toy.ROWS - 60, toy.COLUMNS - 60), (0, 0)]):
        charges = np.zeros((60, 60))
        for row, place in random.integers(60, size=(int(occupancy * charges.size), 2)):
            pixels.append((module, first_row + row, first_column + place, random.integers(300, 900)))
            charges[row, place] += pixels[-1][3]
        labels, _ = ndimage.label(charges, structure=np.ones((3, 3)))
        for label, box in enumerate(ndimage.find_objects(labels), 1):
            cluster = np.where(labels == label, charges, 0)[box]

            def position(span, sums, start, count, pitch):
                shift = (sums[-1] - sums[0]) / (sums[-1] + sums[0]) / 2
                return pitch * (start + (span.start + span.stop - count) / 2 + shift) if len(sums) != 2 else np.nan

            u = position(box[0], cluster.sum(1), first_row, toy.ROWS, toy.PITCH_U)
            v = position(box[1], cluster.sum(0), first_column, toy.COLUMNS, toy.PITCH_V)
            first_pixel = (box[1].start, box[0].start + np.flatnonzero(cluster[:, 0])[0])
            if cluster.sum() > 1000:
                expected.append((module, first_pixel, cluster.sum(), u, v))
    hemera("tracks", "toy.toml", write_table("pixels.csv", "module,row,column,charge", pixels), "--hits", "hits.csv")
    hits = read_table("hits.csv")
    modules, _, charges, u, v = zip(*sorted(expected), strict=True)
    assert list(column(hits, "module")) == list(modules) and list(column(hits, "charge")) == list(charges)
    for name, positions in (("u", np.array(u)), ("v", np.array(v))):
        is_simple = np.isfinite(positions)
        np.testing.assert_allclose(column(hits, name)[is_simple], positions[is_simple], atol=1e-4)


def random_hits(each):
    """Hits around the seam in azimuth."""
    random = np.random.default_rng(4)
    layers = np.repeat(range(4), each)
    counts = np.array(list(toy.STAVES.values()))
    phi = np.pi + random.uniform(-0.7, 0.7, len(layers))
    modules = (np.cumsum(counts) - counts)[layers] + np.round(phi * counts[layers] / (2 * np.pi)).astype(int)
    r = np.array(
        [toy.MODULES[i].radius / np.cos(angle - toy.MODULES[i].azimuth) for i, angle in zip(modules, phi, strict=True)]
    )
    return layers, modules, np.c_[r * np.cos(phi), r * np.sin(phi), r * random.uniform(-0.6, 0.6, len(r))]


def plain_doublets(layers, points):
    """Returns those that pass with the azimuths rounded either way, and those that pass with some rounding."""
    r, z, phi = np.hypot(*points.T[:2]), points[:, 2], np.arctan2(points[:, 1], points[:, 0])
    for slack in (4e-4, -4e-4):
        found = set()
        for (inner, outer), (max_dphi, min_z, max_z, max_dr) in PAIRS.items():
            for i in np.flatnonzero((layers == inner) & (z >= min_z) & (z <= max_z)):
                dr, turn = r - r[i], np.abs(np.angle(np.exp(1j * (phi - phi[i])))) + slack
                passes = (layers == outer) & (turn <= max_dphi) & (dr <= max_dr)
                passes &= (np.abs(z[i] * r - r[i] * z) < 30 * dr) & (turn**2 * (4 * 110**2 - r[i] * r) <= dr**2)
                found |= {(i, k) for k in np.flatnonzero(passes)}
        yield found


def is_link(a, b, c):
    (r1, r2, r3), (z1, z2, z3) = np.hypot(*np.array([a, b, c]).T[:2]), (a[2], b[2], c[2])
    area = abs(z1 * (r2 - r3) + z2 * (r3 - r1) + z3 * (r1 - r2))
    if area > MAX_ANGLE * np.hypot(r3 - r1, z3 - z1) * (r3 - r1):
        return False
    sides = np.array([b - a, c - a])[:, :2]
    if abs(np.linalg.det(sides)) < 1e-9:
        return abs(np.linalg.det([sides[1], a[:2]])) < MAX_D0 * np.hypot(*sides[1])
    to_centre = np.linalg.solve(2 * sides, (sides**2).sum(1))
    radius = np.hypot(*to_centre)
    return radius >= 250 and abs(np.hypot(*(a[:2] + to_centre)) - radius) < MAX_D0


def test_doublets_links_and_candidates_are_those_of_plain_loops():
    layers, modules, points = random_hits(70)
    card = toy.CARD.replace("[layers]", f"[layers]\nmax_angle = {MAX_ANGLE}\nmax_d0 = {MAX_D0}").split("[search]")[0]
    Path("toy.toml").write_text("derive_cuts = false\n" + card + LISTED_CUTS)
    rows = [(i, module, *point) for i, (module, point) in enumerate(zip(modules, points, strict=True))]
    result = hemera("tracks", "toy.toml", write_table("hits.csv", "hit_id,module,x,y,z", rows), "--doublets", "d.csv")

    doublets = {(int(row["inner"]), int(row["outer"])) for row in read_table("d.csv")}
    certain, possible = plain_doublets(layers, points)
    assert certain <= doublets <= possible and len(certain) > 0.99 * len(possible) > 1000

    links = [(d, e) for d in doublets for e in doublets if d[1] == e[0] and is_link(*points[[*d, e[1]]])]
    assert result["links"] == len(links) > 200

    def is_doubled(cell, other):
        if cell[1] != other[1] or modules[cell[0]] == modules[other[0]]:
            return False
        own, rival = points[cell[0]] - points[cell[1]], points[other[0]] - points[cell[1]]
        return rival @ rival < own @ own and (own @ rival) ** 2 >= 0.999 * (own @ own) * (rival @ rival)

    cells = {cell for link in links for cell in link}
    kept = {cell for cell in cells if not any(is_doubled(cell, other) for other in cells)}
    onward = {cell: [second for first, second in links if first == cell and second in kept] for cell in kept}

    def paths(cell):
        return sum(map(paths, onward[cell])) or 1

    assert len(kept) < len(cells)
    assert result["candidates"] == sum(paths(cell) for cell in kept if onward[cell] and layers[cell[0]] < 2)
