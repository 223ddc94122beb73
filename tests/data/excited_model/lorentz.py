from object_library import all_lorentz, Lorentz

FFV = Lorentz(name = 'FFV', spins = [2, 2, 3], structure = 'Gamma(3,2,1)')
RRV = Lorentz(name = 'RRV', spins = [4, 4, 3], structure = 'Gamma(3,2,1)*Metric(1,2)')
FRV = Lorentz(name = 'FRV', spins = [2, 4, 3], structure = 'P(2,3)*Gamma(3,2,1) - P(-1,3)*Gamma(-1,2,1)*Metric(2,3)')
RFV = Lorentz(name = 'RFV', spins = [4, 2, 3], structure = 'P(1,3)*Gamma(3,2,1) - P(-1,3)*Gamma(-1,2,1)*Metric(1,3)')
FRSL = Lorentz(name = 'FRSL', spins = [2, 4, 1], structure = 'P(2,3)*ProjM(2,1)')
FRSR = Lorentz(name = 'FRSR', spins = [2, 4, 1], structure = 'P(2,3)*ProjP(2,1)')
RFSL = Lorentz(name = 'RFSL', spins = [4, 2, 1], structure = 'P(1,3)*ProjM(2,1)')
RFSR = Lorentz(name = 'RFSR', spins = [4, 2, 1], structure = 'P(1,3)*ProjP(2,1)')
