#include "physics/calorimeter/pulse_problem.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "jit/lists/list_plan.hpp"
#include "physics/calorimeter/shifted_shape.hpp"

namespace hemera::pulses {

namespace {

using SettingReader = std::function<Real(const Setting&)>;

SettingReader reader_of(const Calorimeter& calorimeter, Real channel_row) {
    auto table = std::make_shared<std::vector<double>>(calorimeter.channel_table);
    table->resize(table->size() + lists::padding);
    const Real first = channel_row * static_cast<double>(calorimeter.channel_columns);
    return [table, first](const Setting& setting) {
        return setting.column ? jit::look_up(table, first, *setting.column) : setting.value;
    };
}

/// The covariance of two samples of one gain, in that gain's counts. Rounding to a step adds a uniform error.
Real electronic_noise(const Gain& gain, std::size_t distance, const SettingReader& read) {
    const Real correlation = distance < gain.correlation.size() ? read(gain.correlation[distance]) : 0;
    const Real correlated = square(read(gain.rms)) * correlation;
    const Real common = square(read(gain.common_rms));
    return correlated + common + (distance == 0 ? square(read(gain.adc_step)) / 12 : 0);
}

Triangle triangle_of(std::size_t size, const std::function<Real(std::size_t, std::size_t)>& element) {
    Triangle matrix(size);
    for (std::size_t i = 0; i < size; ++i) {
        for (std::size_t j = 0; j <= i; ++j) matrix[i].push_back(element(i, j));
    }
    return matrix;
}

class ProblemBuilder {
  public:
    ProblemBuilder(const Calorimeter& calorimeter, const Waveform& waveform)
        : calorimeter_(calorimeter), waveform_(waveform), read_(reader_of(calorimeter, waveform.channel_row)) {
        if (calorimeter.shape) shape_.emplace(*calorimeter.shape);
    }

    PulseProblem build() && {
        for (std::size_t i = 0; i < calorimeter_.samples; ++i) add_sample(i);
        problem_.noise = triangle_of(calorimeter_.samples, [&](std::size_t i, std::size_t j) { return noise(i, j); });
        for (const int crossing : calorimeter_.crossings) {
            const int start = calorimeter_.first_sample + crossing;
            problem_.pulses.push_back(shape_ ? pulse_of_shape(*shape_, start) : pulse_of_template(start));
        }
        return std::move(problem_);
    }

  private:
    Real of_gain(std::size_t sample, const std::function<Real(const Gain&)>& quantity) const {
        Real chosen = quantity(calorimeter_.gains[0]);
        for (std::size_t gain = 1; gain < calorimeter_.gains.size(); ++gain) {
            const Real own = quantity(calorimeter_.gains[gain]);
            chosen = select(equal(waveform_.gains[sample], static_cast<double>(gain)), own, chosen);
        }
        return chosen;
    }

    void add_sample(std::size_t i) {
        const auto setting = [&](Setting Gain::* member) {
            return of_gain(i, [&](const Gain& gain) { return read_(gain.*member); });
        };
        const Real saturation = setting(&Gain::saturation);
        const Mask is_usable = saturation.is(INFINITY) ? Mask(true) : waveform_.counts[i] < saturation;
        const Real above_pedestal = waveform_.counts[i] - setting(&Gain::pedestal);
        charges_.push_back(above_pedestal * setting(&Gain::ratio));
        problem_.charges.push_back(select(is_usable, charges_[i], 0));
        problem_.usable.push_back(select(is_usable, 1, 0));
    }

    /// Each gain has an amplifier of its own, so samples of different gains are not correlated.
    Real noise(std::size_t i, std::size_t j) const {
        const Real electronic = of_gain(i, [&](const Gain& gain) {
            const Real in_own_counts = electronic_noise(gain, i - j, read_);
            return in_own_counts * square(read_(gain.ratio));
        });
        if (i != j)
            return waveform_.gains.empty() ? electronic
                                           : select(equal(waveform_.gains[i], waveform_.gains[j]), electronic, 0);
        const Real photoelectron = read_(calorimeter_.photoelectron);
        return electronic + photoelectron * max(problem_.charges[i], 0);
    }

    Pulse pulse_of_template(int start) const {
        // A sample before the start gets a place far beyond the template.
        const auto place_of = [&](std::size_t sample) { return sample - static_cast<std::size_t>(start); };
        const auto& covariance = calorimeter_.template_covariance;
        Pulse pulse;
        for (std::size_t i = 0; i < calorimeter_.samples; ++i) {
            const bool is_inside = place_of(i) < calorimeter_.pulse_template.size();
            pulse.values.push_back(is_inside ? read_(calorimeter_.pulse_template[place_of(i)]) : 0);
        }
        pulse.covariance = triangle_of(calorimeter_.samples, [&](std::size_t i, std::size_t j) {
            const bool is_inside = std::max(place_of(i), place_of(j)) < covariance.size();
            return is_inside ? read_(covariance[place_of(i)][place_of(j)]) : 0;
        });
        return pulse;
    }

    /// The slew follows the charge in the pulse's first sample, or in the nearest one that the waveform has.
    Pulse pulse_of_shape(const ShiftedShape& shape, int start) const {
        const auto samples = static_cast<int>(calorimeter_.samples);
        const Real delay = shape.delay(charges_[static_cast<std::size_t>(std::clamp(start, 0, samples - 1))]);
        const double jitter = calorimeter_.shape.value().jitter;
        Pulse pulse{{}, triangle_of(calorimeter_.samples, [](std::size_t, std::size_t) { return 0; }), {{}, {}}};
        for (int offset = -start; offset < samples - start; ++offset) {
            const Real value = pulse.values.emplace_back(shape.share(delay, offset));
            pulse.changes[0].push_back(shape.share(delay - jitter, offset) - value);
            pulse.changes[1].push_back(shape.share(delay + jitter, offset) - value);
        }
        return pulse;
    }

    const Calorimeter& calorimeter_;
    const Waveform& waveform_;
    SettingReader read_;
    std::optional<ShiftedShape> shape_;
    /// These include the saturated samples, as they were read.
    Reals charges_;
    PulseProblem problem_;
};

}  // namespace

Waveform flat_waveform(const Calorimeter& calorimeter, double counts) {
    return {Reals(calorimeter.samples, counts), Reals(calorimeter.gains.size() > 1 ? calorimeter.samples : 0), 0};
}

PulseProblem problem_of(const Calorimeter& calorimeter, const Waveform& waveform) {
    return ProblemBuilder(calorimeter, waveform).build();
}

std::vector<double> noise_by_distance(const Gain& gain, std::size_t count) {
    std::vector<double> noise;
    while (noise.size() < count) noise.push_back(electronic_noise(gain, noise.size(), &Setting::value).constant());
    return noise;
}

bool has_valid_noise(const Calorimeter& calorimeter, const Gain& gain, std::size_t channel_row) {
    constexpr double least_pivot = 1e-10;
    const SettingReader read = [&](const Setting& setting) { return calorimeter.value_of(setting, channel_row); };
    Reals by_distance;
    while (by_distance.size() < calorimeter.samples)
        by_distance.push_back(electronic_noise(gain, by_distance.size(), read));
    const Factorisation factors(
        triangle_of(calorimeter.samples, [&](std::size_t i, std::size_t j) { return by_distance[i - j]; }),
        Reals(calorimeter.samples, 1), least_pivot);
    return std::ranges::all_of(factors.inverse_pivots(), [](Real inverse) { return inverse.constant() > 0; });
}

}  // namespace hemera::pulses
