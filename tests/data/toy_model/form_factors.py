from object_library import all_form_factors, FormFactor

softness = FormFactor(name = 'softness', type = 'complex', value = '1 + P(-1,1)*P(-1,2)/Lam**2')
