"""The instances that an animation moves, laid out for the kernel that places them."""

import numpy as np

from kernels.arrays import Array
from kernels.core.placing import Movers
from kernels.core.scatter import as_run
from sandbox.device.scene import DeviceScene


class MoverTable:
    """Good until an instance is added or removed. `others` deform, and stay where they are."""

    def __init__(self, scene: DeviceScene, animated: np.ndarray) -> None:
        s = scene.shapes
        places = np.flatnonzero(s.present[animated])
        instances, moving = animated[places], np.flatnonzero(s.moving & s.present)
        full, chains = np.unique(s.of_instance[instances], return_inverse=True)
        draws = scene.draws_of(instances)
        rows = np.column_stack([instances, places, chains, np.where(s.drawn[instances], draws, ~draws)])
        self.instances, self.all, self.others = (
            as_run(instances),
            as_run(moving),
            np.setdiff1d(moving, instances),
        )
        self.shapes, self.glow = (
            s.chains[full].ravel(),
            bool(np.isin(instances, scene.glowing_instances).any()),
        )
        self.movers = Movers(
            len(instances),
            Array.of(rows, np.int32),
            s.chains.shape[1],
            Array.of(self.shapes, np.int32),
            Array.of(s.placings[full, :, 3], np.float64),
            Array.of([scene.origin], np.float64),
            Array(len(instances), width=20),
        )
