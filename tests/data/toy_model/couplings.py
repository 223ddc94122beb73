from object_library import all_couplings, Coupling
from function_library import complexconjugate, re, im, csc, sec, acsc, asec

GC_quark = Coupling(name = 'GC_quark', value = 'complex(0,1)*G', order = {'QCD':1})
GC_gluon = Coupling(name = 'GC_gluon', value = '-G', order = {'QCD':1})
GC_yukawa = Coupling(name = 'GC_yukawa', value = 'complex(0,1)*cy', order = {'QED':1})
GC_n = Coupling(name = 'GC_n', value = 'complex(0,1)*gn', order = {'QED':1})
GC_n_conjugate = Coupling(name = 'GC_n_conjugate', value = 'complex(0,1)*complexconjugate(gn)', order = {'QED':1})
GC_contact = Coupling(name = 'GC_contact', value = 'complex(0,1)*c4/Lam**2', order = {'NP':1})
GC_five = Coupling(name = 'GC_five', value = 'complex(0,1)*re(phase)/Lam', order = {'NP':1})
GC_diquark = Coupling(name = 'GC_diquark', value = 'complex(0,1)*cq', order = {'QED':1})
