from object_library import all_lorentz, Lorentz
from function_library import complexconjugate, re, im, csc, sec, acsc, asec
try:
   import form_factors as ForFac
except ImportError:
   pass

FFV = Lorentz(name = 'FFV', spins = [2, 2, 3], structure = 'Gamma(3,2,1)')
FFVL = Lorentz(name = 'FFVL', spins = [2, 2, 3], structure = 'Gamma(3,2,-1)*ProjM(-1,1)')
FFS = Lorentz(name = 'FFS', spins = [2, 2, 1], structure = 'Identity(2,1)')
FFSL = Lorentz(name = 'FFSL', spins = [2, 2, 1], structure = 'ProjM(2,1)')
FFSR = Lorentz(name = 'FFSR', spins = [2, 2, 1], structure = 'ProjP(2,1)')
VSS = Lorentz(name = 'VSS', spins = [3, 1, 1], structure = 'P(1,2) - P(1,3)')
VVV = Lorentz(name = 'VVV', spins = [3, 3, 3], structure = 'P(3,1)*Metric(1,2) - P(3,2)*Metric(1,2) - P(2,1)*Metric(1,3) + P(2,3)*Metric(1,3) + P(1,2)*Metric(2,3) - P(1,3)*Metric(2,3)')
VVS = Lorentz(name = 'VVS', spins = [3, 3, 1], structure = 'P(1,2)*P(2,1) - P(-1,1)*P(-1,2)*Metric(1,2)')
VVS_odd = Lorentz(name = 'VVS_odd', spins = [3, 3, 1], structure = 'softness*Epsilon(1,2,-1,-2)*P(-1,1)*P(-2,2)', formfactors = [ ForFac.softness ])
FFT = Lorentz(name = 'FFT', spins = [2, 2, 5], structure = '(P(1003,1) - P(1003,2))*Gamma(2003,2,1) + (P(2003,1) - P(2003,2))*Gamma(1003,2,1)')
FFFF = Lorentz(name = 'FFFF', spins = [2, 2, 2, 2], structure = 'Gamma(-1,2,-2)*Gamma(-1,4,-3)*ProjM(-2,1)*ProjM(-3,3)')
FFFF_scalar = Lorentz(name = 'FFFF_scalar', spins = [2, 2, 2, 2], structure = 'Identity(2,1)*Identity(4,3)')
SSSSS = Lorentz(name = 'SSSSS', spins = [1, 1, 1, 1, 1], structure = '1')
