#include "physics/amplitude/running_factor.hpp"

#include <cmath>
#include <utility>

namespace hemera {

Complex running_factor(const AlphaSSeries& series, Real alpha_s) {
    const Real within = min(max(alpha_s, AlphaSSeries::least), AlphaSSeries::greatest);
    const Real x = log(within / AlphaSSeries::least) * (2 / std::log(AlphaSSeries::greatest / AlphaSSeries::least)) - 1;
    Complex sum;
    Complex previous;
    for (std::size_t order = series.coefficients.size(); order-- > 0;) {
        const std::complex<double> own = series.coefficients[order];
        const Complex next = Complex{parameter(own.real()), parameter(own.imag())} + (order == 0 ? x : 2 * x) * sum;
        previous = std::exchange(sum, next - previous);
    }
    return sum;
}

}  // namespace hemera
