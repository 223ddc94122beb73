from object_library import all_couplings, Coupling

GC_e = Coupling(name = 'GC_e', value = '-complex(0,1)*cl', order = {'QED':1})
GC_r = Coupling(name = 'GC_r', value = 'complex(0,1)*cl', order = {'QED':1})
GC_left = Coupling(name = 'GC_left', value = 'cl/Lam', order = {'QED':1})
GC_right = Coupling(name = 'GC_right', value = 'cr/Lam', order = {'QED':1})
