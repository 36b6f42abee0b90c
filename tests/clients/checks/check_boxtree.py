"""Each leaf of the tree that boxtree builds holds few points, all of them inside it."""

import numpy as np
import pyopencl as cl
from boxtree import TreeBuilder
from boxtree.tools import make_normal_particle_array

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
points = make_normal_particle_array(queue, 10_000, 2, np.float64)
tree = TreeBuilder(queue.context)(queue, points, max_particles_in_box=30)[0].get(queue)
counts = tree.box_source_counts_nonchild
assert counts.sum() == 10_000 and counts.max() <= 30
for box, (start, count) in enumerate(zip(tree.box_source_starts, counts, strict=False)):
    for axis, (low, high) in enumerate(zip(*tree.get_box_extent(box), strict=True)):
        inside = tree.sources[axis][start : start + count]
        assert (low - 1e-9 <= inside).all() and (inside <= high + 1e-9).all()
