from object_library import all_vertices, Vertex
import particles as P
import couplings as C
import lorentz as L

V_1 = Vertex(name = 'V_1', particles = [ P.u__tilde__, P.u, P.g ], color = ['T(3,2,1)'], lorentz = [ L.FFV ], couplings = {(0,0):C.GC_quark})
V_2 = Vertex(name = 'V_2', particles = [ P.d__tilde__, P.d, P.g ], color = ['T(3,2,1)'], lorentz = [ L.FFV ], couplings = {(0,0):C.GC_quark})
V_3 = Vertex(name = 'V_3', particles = [ P.g, P.g, P.g ], color = ['f(1,2,3)'], lorentz = [ L.VVV ], couplings = {(0,0):C.GC_gluon})
V_4 = Vertex(name = 'V_4', particles = [ P.u__tilde__, P.u, P.s0 ], color = ['Identity(1,2)'], lorentz = [ L.FFS ], couplings = {(0,0):C.GC_yukawa})
V_5 = Vertex(name = 'V_5', particles = [ P.e__plus__, P.e__minus__, P.s0 ], color = ['1'], lorentz = [ L.FFS ], couplings = {(0,0):C.GC_yukawa})
V_6 = Vertex(name = 'V_6', particles = [ P.s0, P.s0, P.s0, P.s0, P.s0 ], color = ['1'], lorentz = [ L.SSSSS ], couplings = {(0,0):C.GC_five})
V_7 = Vertex(name = 'V_7', particles = [ P.g, P.g, P.s0 ], color = ['Identity(1,2)'], lorentz = [ L.VVS_odd ], couplings = {(0,0):C.GC_five})
V_8 = Vertex(name = 'V_8', particles = [ P.e__plus__, P.n, P.v__minus__ ], color = ['1'], lorentz = [ L.FFVL ], couplings = {(0,0):C.GC_n})
V_9 = Vertex(name = 'V_9', particles = [ P.n, P.e__minus__, P.v__plus__ ], color = ['1'], lorentz = [ L.FFVL ], couplings = {(0,0):C.GC_n_conjugate})
V_10 = Vertex(name = 'V_10', particles = [ P.u__tilde__, P.d, P.v__plus__ ], color = ['Identity(1,2)'], lorentz = [ L.FFVL ], couplings = {(0,0):C.GC_yukawa})
V_11 = Vertex(name = 'V_11', particles = [ P.d__tilde__, P.u, P.v__minus__ ], color = ['Identity(1,2)'], lorentz = [ L.FFVL ], couplings = {(0,0):C.GC_yukawa})
V_12 = Vertex(name = 'V_12', particles = [ P.u__tilde__, P.u, P.y ], color = ['Identity(1,2)'], lorentz = [ L.FFT ], couplings = {(0,0):C.GC_five})
V_13 = Vertex(name = 'V_13', particles = [ P.e__plus__, P.e__minus__, P.y ], color = ['1'], lorentz = [ L.FFT ], couplings = {(0,0):C.GC_five})
V_14 = Vertex(name = 'V_14', particles = [ P.u__tilde__, P.u, P.d__tilde__, P.d ], color = ['Identity(1,2)*Identity(3,4)', 'T(-1,2,1)*T(-1,4,3)'], lorentz = [ L.FFFF, L.FFFF_scalar ], couplings = {(0,0):C.GC_contact, (1,1):C.GC_contact})
V_15 = Vertex(name = 'V_15', particles = [ P.g, P.g, P.oct ], color = ['d(1,2,3)'], lorentz = [ L.VVS ], couplings = {(0,0):C.GC_five})
V_16 = Vertex(name = 'V_16', particles = [ P.g, P.oct, P.oct ], color = ['f(1,2,3)'], lorentz = [ L.VSS ], couplings = {(0,0):C.GC_gluon})
V_17 = Vertex(name = 'V_17', particles = [ P.u__tilde__, P.u__tilde__, P.six ], color = ['K6(3,1,2)'], lorentz = [ L.FFSL ], couplings = {(0,0):C.GC_diquark})
V_18 = Vertex(name = 'V_18', particles = [ P.u, P.u, P.six__tilde__ ], color = ['K6Bar(3,1,2)'], lorentz = [ L.FFSR ], couplings = {(0,0):C.GC_diquark})
V_19 = Vertex(name = 'V_19', particles = [ P.g, P.six__tilde__, P.six ], color = ['T6(1,3,2)'], lorentz = [ L.VSS ], couplings = {(0,0):C.GC_quark})
V_20 = Vertex(name = 'V_20', particles = [ P.u, P.d, P.tri ], color = ['Epsilon(1,2,3)'], lorentz = [ L.FFSL ], couplings = {(0,0):C.GC_diquark})
V_21 = Vertex(name = 'V_21', particles = [ P.u__tilde__, P.d__tilde__, P.tri__tilde__ ], color = ['EpsilonBar(1,2,3)'], lorentz = [ L.FFSR ], couplings = {(0,0):C.GC_diquark})
V_22 = Vertex(name = 'V_22', particles = [ P.g, P.tri__tilde__, P.tri ], color = ['T(1,3,2)'], lorentz = [ L.VSS ], couplings = {(0,0):C.GC_quark})
