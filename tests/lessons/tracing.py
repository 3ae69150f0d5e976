"""The path tracer's picture from NumPy, in doubles and with no tree."""

import itertools

import numpy as np

MATTE, METAL, GLASS, MARBLE = range(4)


def scramble(values):
    x = np.asarray(values).astype(np.uint32)
    x = (x ^ x >> 16) * np.uint32(0x7FEB352D)
    x = (x ^ x >> 15) * np.uint32(0x846CA68B)
    return x ^ x >> 16


def dice(seeds):
    return (scramble(seeds)[:, None] >> np.array([0, 10, 20], np.uint32) & 1023) / 1024


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def dot(a, b):
    return (a * b).sum(axis=1, keepdims=True)


def noise(points):
    cell = np.floor(points)
    inside = points - cell
    smooth = inside**2 * (3 - 2 * inside)
    return sum(
        dot(dice((cell.astype(int) + corner) @ [1, 57, 113]) - 0.5, inside - corner)
        * np.where(corner, smooth, 1 - smooth).prod(axis=1, keepdims=True)
        for corner in itertools.product((0, 1), repeat=3)
    )


def nearest(start, along, spheres):
    """The distance and the object; the floor comes after the spheres."""
    to = spheres[:, :3] - start[:, None]
    middle = (to * along[:, None]).sum(axis=2)
    half = np.sqrt(middle**2 - (to**2).sum(axis=2) + spheres[:, 3] ** 2)
    ends = np.stack([middle - half, middle + half])
    floor = np.where((along[:, 1] < 0) & (start[:, 1] > 0), -start[:, 1] / along[:, 1], np.inf)
    distances = np.column_stack([np.where(ends > 0.002, ends, np.inf).min(axis=0), floor])
    return distances.min(axis=1), distances.argmin(axis=1)


def scatter(at, along, objects, seeds, spheres, octaves):
    on_floor = (objects == len(spheres))[:, None]
    material = np.where(on_floor, MATTE, scramble(objects + 1)[:, None] >> 30)
    at = np.where(on_floor, at * [1, 0, 1], at)
    normal = np.where(on_floor, [0, 1, 0], unit(at - spheres[objects % len(spheres), :3]))
    square = np.where(np.floor(at[:, ::2]).sum(axis=1, keepdims=True) % 2, 0.75, 0.4)
    colour = np.where(on_floor, square, 0.15 + 0.8 * dice(objects + 99))
    height, turn, chance = dice(seeds).T
    ring = np.sqrt(1 - (2 * height - 1) ** 2)
    anywhere = np.column_stack(
        [ring * np.cos(2 * np.pi * turn), ring * np.sin(2 * np.pi * turn), 2 * height - 1]
    )
    cosine = dot(along, normal)
    mirrored = along - 2 * cosine * normal
    ratio = np.where(cosine < 0, 1 / 1.5, 1.5)
    across = ratio * (along - cosine * normal)  # Snell's law
    refracted = across + np.sign(cosine) * np.sqrt(1 - dot(across, across)) * normal
    reflects = np.isnan(refracted) | (chance[:, None] < 0.04 + 0.96 * (1 - abs(cosine)) ** 5)
    swirl = sum(noise(3 * 1.25**octave * at) / 1.25**octave for octave in range(octaves))
    marble = 0.4 * colour + 0.6 * abs(np.sin(9 * at[:, 1:2] + 6 * swirl))
    diffuse = normal + 0.999 * anywhere
    ways = [diffuse, mirrored + 0.05 * anywhere, np.where(reflects, mirrored, refracted), diffuse]
    return (
        at,
        unit(np.choose(material, ways)),
        np.choose(material, [colour, 0.5 + colour / 2, 1, marble]),
        material,
    )


@np.errstate(all="ignore")
def picture(spheres, width, height, samples, bounces, octaves):
    """The picture, and the materials that were hit."""
    alive = np.arange(width * height * samples)
    jitter, pixel = dice(16 * alive), alive // samples
    u, v = (pixel % width + jitter[:, 0]) / width - 0.5, (pixel // width + jitter[:, 1] - height // 2) / width
    along = unit(np.column_stack([u, -0.4 - 0.92 * v, 0.92 - 0.4 * v]))
    start = np.tile([0.3, 2.6, -6.2], (len(alive), 1))
    tint, light, seen = np.ones_like(start), np.zeros_like(start), set()
    for bounce in range(bounces):
        distance, objects = nearest(start, along, spheres)
        hit = np.isfinite(distance)
        light[alive[~hit]] = (tint * (1 - np.maximum(along[:, 1:2], 0) * [0.5, 0.3, 0]))[~hit]
        at, alive = (start + distance[:, None] * along)[hit], alive[hit]
        start, along, colour, material = scatter(
            at, along[hit], objects[hit], 16 * alive + bounce + 1, spheres, octaves
        )
        tint = tint[hit] * colour
        seen |= set(material.ravel())
    return 255 * np.sqrt(np.minimum(light.reshape(height, width, samples, 3).mean(axis=2), 1)), seen
