#include "physics/calorimeter/estimation.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace hemera::pulses {

namespace {

/// One rotation of Jacobi's method, which makes the element (p, q) vanish. The rows of `vectors` turn with it.
void rotate(Matrix& matrix, Matrix& vectors, std::size_t p, std::size_t q) {
    if (matrix[p][q] == 0) return;
    const double angle = std::atan(2 * matrix[p][q] / (matrix[p][p] - matrix[q][q])) / 2;
    const auto turn = [cosine = std::cos(angle), sine = std::sin(angle)](double& x, double& y) {
        std::tie(x, y) = std::pair(cosine * x + sine * y, cosine * y - sine * x);
    };
    for (Numbers& row : matrix) turn(row[p], row[q]);
    for (std::size_t k = 0; k < matrix.size(); ++k) {
        turn(matrix[p][k], matrix[q][k]);
        turn(vectors[p][k], vectors[q][k]);
    }
}

/// The nearest matrix without negative eigenvalues, which subtracting the noise can leave by chance.
Matrix without_negative_part(Matrix matrix) {
    constexpr int sweeps = 20;
    const std::size_t size = matrix.size();
    Matrix vectors(size, Numbers(size));
    Matrix result = vectors;
    for (std::size_t i = 0; i < size; ++i) vectors[i][i] = 1;
    for (int sweep = 0; sweep < sweeps; ++sweep) {
        for (std::size_t q = 0; q < size; ++q) {
            for (std::size_t p = 0; p < q; ++p) rotate(matrix, vectors, p, q);
        }
    }
    for (std::size_t k = 0; k < size; ++k) {
        for (std::size_t i = 0; i < size; ++i) {
            for (std::size_t j = 0; j < size; ++j)
                result[i][j] += std::max(matrix[k][k], 0.0) * (vectors[k][i] * vectors[k][j]);
        }
    }
    return result;
}

Numbers relative_to(Numbers values, std::size_t peak) {
    for (const double height = values[peak]; double& value : values) value /= height;
    return values;
}

/// The sum of the products of two samples over a channel's pulses, less what the noise adds to it.
double signal_product(const ChannelPulses& channel, std::size_t i, std::size_t j) {
    const auto& [count, mean, scatter] = channel.moments;
    const std::size_t distance = std::max(i, j) - std::min(i, j);
    const double electronic = distance < channel.noise.size() ? channel.noise[distance] : 0;
    const double photons = i == j ? channel.photoelectron * std::max(mean[i], 0.0) : 0;
    return scatter[i][j] + count * (mean[i] * mean[j] - electronic - photons);
}

/// A pulse s deviates from its template t by s - s[peak] t. The covariance is the sum of the outer products of that,
/// over the sum of the squared amplitudes.
Matrix template_covariance(const std::vector<ChannelPulses>& channels, const PulseEstimate& pulse) {
    const std::size_t size = pulse.common_template.size();
    const std::size_t peak = pulse.peak;
    double squared_amplitudes = 0;
    for (const ChannelPulses& channel : channels) squared_amplitudes += signal_product(channel, peak, peak);
    Matrix covariance(size, Numbers(size));
    for (std::size_t c = 0; c < channels.size(); ++c) {
        const Numbers& shape = pulse.templates[c].empty() ? pulse.common_template : pulse.templates[c];
        const auto deviation = [&](std::size_t i, std::size_t j) {
            return signal_product(channels[c], i, j) - shape[i] * signal_product(channels[c], peak, j);
        };
        for (std::size_t i = 0; i < size; ++i) {
            for (std::size_t j = 0; j <= i; ++j)
                covariance[j][i] = covariance[i][j] +=
                    (deviation(i, j) - shape[j] * deviation(i, peak)) / squared_amplitudes;
        }
    }
    return without_negative_part(covariance);
}

}  // namespace

void Moments::add(std::span<const double> waveform) {
    mean.resize(waveform.size());
    if (scatter.empty()) scatter.assign(waveform.size(), Numbers(waveform.size()));
    ++count;
    const double weight = (count - 1) / count;
    for (std::size_t i = 0; i < mean.size(); ++i) {
        for (std::size_t j = 0; j < mean.size(); ++j)
            scatter[i][j] += weight * ((waveform[i] - mean[i]) * (waveform[j] - mean[j]));
    }
    for (std::size_t i = 0; i < mean.size(); ++i) mean[i] += (waveform[i] - mean[i]) / count;
}

NoiseEstimate estimate_noise(const std::vector<const Moments*>& channels) {
    const std::size_t size = channels.at(0)->mean.size();
    double waveforms = 0;
    for (const Moments* channel : channels) waveforms += channel->count;
    const double degrees_of_freedom = waveforms - static_cast<double>(channels.size());
    NoiseEstimate noise{0, Numbers(size)};
    for (const Moments* channel : channels) {
        for (std::size_t i = 0; i < size; ++i) {
            noise.pedestal += channel->count * channel->mean[i] / (waveforms * static_cast<double>(size));
            for (std::size_t j = 0; j <= i; ++j)
                noise.covariance[i - j] +=
                    channel->scatter[i][j] / (degrees_of_freedom * static_cast<double>(size - (i - j)));
        }
    }
    return noise;
}

PulseEstimate estimate_pulse(const std::vector<ChannelPulses>& channels) {
    Numbers sums(channels.at(0).moments.mean.size());
    double pulses = 0;
    for (const ChannelPulses& channel : channels) {
        pulses += channel.moments.count;
        for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += channel.moments.count * channel.moments.mean[i];
    }
    const auto peak = static_cast<std::size_t>(std::ranges::max_element(sums) - sums.begin());
    PulseEstimate pulse{peak, sums[peak] / pulses};
    if (!(pulse.mean_amplitude > 0)) return pulse;
    pulse.common_template = relative_to(sums, peak);
    for (const ChannelPulses& channel : channels) {
        const bool has_own = channel.stands_alone && channel.moments.mean[peak] > 0;
        pulse.templates.push_back(has_own ? relative_to(channel.moments.mean, peak) : Numbers());
    }
    pulse.covariance = template_covariance(channels, pulse);
    return pulse;
}

bool extend_tail(PulseEstimate& pulse, std::size_t length) {
    Numbers& common = pulse.common_template;
    const double ratio = common.size() < 2 ? 0 : common.back() / common[common.size() - 2];
    if (!(ratio > 0 && ratio < 1)) return false;
    const auto extend = [&](Numbers& values) {
        if (!values.empty()) values.push_back(ratio * values.back());
    };
    while (common.size() < length) {
        extend(common);
        std::ranges::for_each(pulse.templates, extend);
        std::ranges::for_each(pulse.covariance, extend);
        Numbers row = pulse.covariance.back();
        for (double& value : row) value *= ratio;
        pulse.covariance.push_back(std::move(row));
    }
    return true;
}

}  // namespace hemera::pulses
