from object_library import all_parameters, Parameter

ZERO = Parameter(name = 'ZERO', nature = 'internal', type = 'real', value = '0.0', texname = '0')
aS = Parameter(name = 'aS', nature = 'external', type = 'real', value = 0.118, texname = 'aS', lhablock = 'SMINPUTS', lhacode = [ 3 ])
cl = Parameter(name = 'cl', nature = 'external', type = 'real', value = 0.3, texname = 'cl', lhablock = 'TOY', lhacode = [ 1 ])
cr = Parameter(name = 'cr', nature = 'external', type = 'real', value = 0.7, texname = 'cr', lhablock = 'TOY', lhacode = [ 2 ])
Lam = Parameter(name = 'Lam', nature = 'external', type = 'real', value = 1000.0, texname = 'Lam', lhablock = 'TOY', lhacode = [ 3 ])
MR = Parameter(name = 'MR', nature = 'external', type = 'real', value = 200.0, texname = 'MR', lhablock = 'MASS', lhacode = [ 9000001 ])
WR = Parameter(name = 'WR', nature = 'external', type = 'real', value = 5.0, texname = 'WR', lhablock = 'DECAY', lhacode = [ 9000001 ])
MN = Parameter(name = 'MN', nature = 'external', type = 'real', value = 130.0, texname = 'MN', lhablock = 'MASS', lhacode = [ 9000002 ])
WN = Parameter(name = 'WN', nature = 'external', type = 'real', value = 3.0, texname = 'WN', lhablock = 'DECAY', lhacode = [ 9000002 ])
MS = Parameter(name = 'MS', nature = 'external', type = 'real', value = 60.0, texname = 'MS', lhablock = 'MASS', lhacode = [ 9000003 ])
G = Parameter(name = 'G', nature = 'internal', type = 'real', value = '2*cmath.sqrt(aS)*cmath.sqrt(cmath.pi)', texname = 'G')
