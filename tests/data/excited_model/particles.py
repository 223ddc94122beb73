from object_library import all_particles, Particle
import parameters as Param

a = Particle(pdg_code = 22, name = 'a', antiname = 'a', spin = 3, color = 1, mass = Param.ZERO, width = Param.ZERO, texname = 'a', antitexname = 'a', charge = 0)
e__minus__ = Particle(pdg_code = 11, name = 'e-', antiname = 'e+', spin = 2, color = 1, mass = Param.ZERO, width = Param.ZERO, texname = 'e-', antitexname = 'e+', charge = -1)
e__plus__ = e__minus__.anti()

# A Dirac and a Majorana fermion of spin 3/2, and a charged scalar
r__minus__ = Particle(pdg_code = 9000001, name = 'r-', antiname = 'r+', spin = 4, color = 1, mass = Param.MR, width = Param.WR, texname = 'r-', antitexname = 'r+', charge = -1)
r__plus__ = r__minus__.anti()
n = Particle(pdg_code = 9000002, name = 'n', antiname = 'n', spin = 4, color = 1, mass = Param.MN, width = Param.WN, texname = 'n', antitexname = 'n', charge = 0)
s__minus__ = Particle(pdg_code = 9000003, name = 's-', antiname = 's+', spin = 1, color = 1, mass = Param.MS, width = Param.ZERO, texname = 's-', antitexname = 's+', charge = -1)
s__plus__ = s__minus__.anti()
