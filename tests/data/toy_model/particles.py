from __future__ import division
from object_library import all_particles, Particle
import parameters as Param
import propagators as Prop

g = Particle(pdg_code = 21, name = 'g', antiname = 'g', spin = 3, color = 8, mass = Param.ZERO, width = Param.ZERO, texname = 'g', antitexname = 'g', charge = 0)
u = Particle(pdg_code = 2, name = 'u', antiname = 'u~', spin = 2, color = 3, mass = Param.ZERO, width = Param.ZERO, texname = 'u', antitexname = 'u~', charge = 2/3)
u__tilde__ = u.anti()
d = Particle(pdg_code = 1, name = 'd', antiname = 'd~', spin = 2, color = 3, mass = Param.ZERO, width = Param.ZERO, texname = 'd', antitexname = 'd~', charge = -1/3)
d__tilde__ = d.anti()
e__minus__ = Particle(pdg_code = 11, name = 'e-', antiname = 'e+', spin = 2, color = 1, mass = Param.ZERO, width = Param.ZERO, texname = 'e-', antitexname = 'e+', charge = -1)
e__plus__ = e__minus__.anti()

# A scalar with its own propagator, a Majorana fermion, a charged vector and a tensor
s0 = Particle(pdg_code = 9000001, name = 's0', antiname = 's0', spin = 1, color = 1, mass = Param.MS, width = Param.WS, propagator = Prop.damped, texname = 's', antitexname = 's', charge = 0)
n = Particle(pdg_code = 9000002, name = 'n', antiname = 'n', spin = 2, color = 1, mass = Param.MN, width = Param.WN, texname = 'n', antitexname = 'n', charge = 0)
v__plus__ = Particle(pdg_code = 9000003, name = 'v+', antiname = 'v-', spin = 3, color = 1, mass = Param.MV, width = Param.WV, texname = 'v+', antitexname = 'v-', charge = 1)
v__minus__ = v__plus__.anti()
y = Particle(pdg_code = 9000004, name = 'y', antiname = 'y', spin = 5, color = 1, mass = Param.MY, width = Param.WY, texname = 'y', antitexname = 'y', charge = 0)

# Coloured scalars
oct = Particle(pdg_code = 9000005, name = 'oct', antiname = 'oct', spin = 1, color = 8, mass = Param.MO, width = Param.WO, texname = 'o', antitexname = 'o', charge = 0)
six = Particle(pdg_code = 9000006, name = 'six', antiname = 'six~', spin = 1, color = 6, mass = Param.MSIX, width = Param.WSIX, texname = 'x', antitexname = 'x~', charge = 4/3)
six__tilde__ = six.anti()
tri = Particle(pdg_code = 9000007, name = 'tri', antiname = 'tri~', spin = 1, color = 3, mass = Param.MTRI, width = Param.WTRI, texname = 'q', antitexname = 'q~', charge = -1/3)
tri__tilde__ = tri.anti()
