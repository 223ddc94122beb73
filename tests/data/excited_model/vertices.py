from object_library import all_vertices, Vertex
import particles as P
import couplings as C
import lorentz as L

V_1 = Vertex(name = 'V_1', particles = [ P.e__plus__, P.e__minus__, P.a ], color = ['1'], lorentz = [ L.FFV ], couplings = {(0,0):C.GC_e})
V_2 = Vertex(name = 'V_2', particles = [ P.r__plus__, P.r__minus__, P.a ], color = ['1'], lorentz = [ L.RRV ], couplings = {(0,0):C.GC_r})
V_3 = Vertex(name = 'V_3', particles = [ P.e__plus__, P.r__minus__, P.a ], color = ['1'], lorentz = [ L.FRV ], couplings = {(0,0):C.GC_right})
V_4 = Vertex(name = 'V_4', particles = [ P.r__plus__, P.e__minus__, P.a ], color = ['1'], lorentz = [ L.RFV ], couplings = {(0,0):C.GC_right})
V_5 = Vertex(name = 'V_5', particles = [ P.e__plus__, P.n, P.s__minus__ ], color = ['1'], lorentz = [ L.FRSL, L.FRSR ], couplings = {(0,0):C.GC_left, (0,1):C.GC_right})
V_6 = Vertex(name = 'V_6', particles = [ P.n, P.e__minus__, P.s__plus__ ], color = ['1'], lorentz = [ L.RFSL, L.RFSR ], couplings = {(0,0):C.GC_right, (0,1):C.GC_left})
