from object_library import all_propagators, Propagator

square = "P('mu', id) * P('mu', id)"
damped = Propagator(name = "damped", numerator = "1 + Width(id) / Mass(id)", denominator = square + " - Mass(id) * Mass(id) + complex(0,2) * Mass(id) * Width(id)")
