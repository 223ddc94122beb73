#include "jobs/pulses/card_estimate.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "core/support/files.hpp"
#include "jobs/pulses/card_draft.hpp"
#include "jobs/pulses/pulse_fitter.hpp"
#include "physics/calorimeter/estimation.hpp"
#include "physics/calorimeter/pulse_problem.hpp"

namespace hemera::pulses {

namespace {

/// An estimate needs this many waveforms. A channel with fewer gets the common noise or template.
constexpr double least_waveforms = 50;
/// The mean pulse must stand this many times the noise above the pedestal.
constexpr double least_mean_pulse = 3;
constexpr double most_moments = 2e8;

/// The moments of each channel. Waveforms without channels have the key `nullopt`.
using ChannelMoments = std::map<CardDraft::Channel, Moments>;

class Estimator {
  public:
    Estimator(const PulseCard& card, Reporter& reporter) : card_(card), draft_(card), reporter_(reporter) {}

    void measure_noise(const TableSource& source) {
        const ChannelMoments channels = moments_of(source, result_.empty);
        if (static_cast<double>(result_.empty - channels.size()) < least_waveforms - 1)
            throw InputError("{}: the noise cannot be told from the pedestals. Give several waveforms of each channel.",
                             source.path.string());
        std::vector<const Moments*> all;
        for (const Moments& moments : std::views::values(channels)) all.push_back(&moments);
        const NoiseEstimate common = estimate_noise(all);
        Gain& gain = draft_.calorimeter.gains[0];
        draft_.forget({"rms", "common_rms", "adc_step", "correlation", "pedestal"});
        gain.pedestal = {common.pedestal};
        gain.rms = {std::sqrt(common.covariance[0])};
        gain.common_rms = gain.adc_step = {};
        gain.correlation.clear();
        for (const double covariance : common.covariance)
            gain.correlation.push_back({covariance / common.covariance[0]});
        if (!has_valid_noise(draft_.calorimeter, gain, 0))
            throw InputError(
                "{}: the covariance of the noise is not positive definite. Give more waveforms, whose samples vary.",
                source.path.string());
        for (const auto& [channel, moments] : channels) {
            const NoiseEstimate own = estimate_noise({&moments});
            draft_.set(channel, "pedestal", own.pedestal);
            if (moments.count >= least_waveforms && own.covariance[0] > 0)
                draft_.set(channel, "rms", std::sqrt(own.covariance[0]));
        }
    }

    void measure_pulse(const TableSource& source) {
        const ChannelMoments channels = moments_of(source, result_.pulses);
        std::vector<ChannelPulses> pulses;
        double early_charge = 0;
        for (const auto& [channel, moments] : channels) {
            pulses.push_back(pulses_of(channel, moments));
            if (const auto first = static_cast<std::size_t>(card_.calorimeter.first_sample); first > 0)
                early_charge += moments.count * (moments.mean[first - 1] - draft_.gain_of(channel).pedestal.value);
        }
        PulseEstimate pulse = estimate_pulse(pulses);
        if (!(pulse.mean_amplitude > least_mean_pulse * std::sqrt(pulses[0].noise[0]))) {
            throw InputError(
                "{}: the mean pulse is only {:.3g} counts high. Give large positive pulses, and check the pedestal.",
                source.path.string(), pulse.mean_amplitude);
        }
        warn_of_early_charge(early_charge / static_cast<double>(result_.pulses) / pulse.mean_amplitude);
        complete_tail(pulse);
        draft_.set_template(pulse.common_template, pulse.covariance);
        for (auto own = pulse.templates.begin(); const CardDraft::Channel& channel : std::views::keys(channels)) {
            draft_.add(channel);
            for (std::size_t i = 0; i < own->size(); ++i) draft_.set(channel, fmt::format("template{}", i), (*own)[i]);
            ++own;
        }
    }

    EstimateResult write(const EstimateRequest& request) {
        std::vector<std::filesystem::path> inputs = card_.files();
        for (const auto& source : {request.isolated_pulses, request.empty_triggers}) {
            if (source) inputs.push_back(source->path);
        }
        result_.channels = draft_.channels();
        result_.channel_table = draft_.write(request.output, inputs);
        return result_;
    }

  private:
    /// Only waveforms that are wholly in the first gain and below its saturation are used.
    ChannelMoments moments_of(const TableSource& source, std::size_t& used) {
        WaveformReader reader(source, card_, PulseCard::Use::estimate, reporter_);
        const std::size_t samples = reader.samples();
        ChannelMoments channels;
        Numbers waveform(samples);
        for (WaveformBlock block; (block = reader.next(usual_block_size)).size() > 0;) {
            for (std::size_t row = 0; row < block.size(); ++row) {
                const bool is_usable = block.statuses[row] == PulseStatus::ok;
                const auto channel = is_usable && reader.has_channels()
                                         ? std::optional(static_cast<std::int64_t>(block.channels[row]))
                                         : std::nullopt;
                for (std::size_t i = 0; i < samples; ++i) waveform[i] = block.arrays[i][row];
                const auto gains = std::span(block.arrays).first(block.arrays.size() - 1).subspan(samples);
                if (!is_usable || std::ranges::max(waveform) >= draft_.saturation_of(channel) ||
                    std::ranges::any_of(gains, [&](const Numbers& gain) { return gain[row] != 0; })) {
                    ++result_.skipped;
                    continue;
                }
                channels[channel].add(waveform);
                ++used;
            }
            if (static_cast<double>(channels.size() * samples * samples) > most_moments)
                throw InputError("{}: there are too many channels to estimate at once. Split the file by channel.",
                                 source.path.string());
            reporter_.progress("estimating", reader.fraction_read());
        }
        if (static_cast<double>(used) >= least_waveforms) return channels;
        throw InputError("{}: only {} waveforms are usable. Give at least {}.", source.path.string(), used,
                         least_waveforms);
    }

    ChannelPulses pulses_of(const CardDraft::Channel& channel, Moments moments) const {
        const Gain gain = draft_.gain_of(channel);
        const int first = card_.calorimeter.first_sample;
        const auto drop_first = [&](auto& list) { list.erase(list.begin(), list.begin() + first); };
        drop_first(moments.mean);
        drop_first(moments.scatter);
        std::ranges::for_each(moments.scatter, drop_first);
        for (double& mean : moments.mean) mean -= gain.pedestal.value;
        Numbers noise = noise_by_distance(gain, moments.mean.size());
        const bool stands_alone = channel && moments.count >= least_waveforms &&
                                  std::ranges::max(moments.mean) > least_mean_pulse * std::sqrt(noise[0]);
        return {std::move(moments), std::move(noise), draft_.photoelectron_of(channel), stands_alone};
    }

    void warn_of_early_charge(double share) {
        constexpr double most_early_charge = 0.005;
        if (std::abs(share) <= most_early_charge) return;
        reporter_.note(
            fmt::format("Warning: the sample before the first holds {:.1f}% of the pulse's height. Check first_sample "
                        "and the pedestal.",
                        100 * share));
    }

    /// The pulse of the earliest crossing reaches further into its template than the one in time does.
    void complete_tail(PulseEstimate& pulse) {
        const Calorimeter& calorimeter = card_.calorimeter;
        const std::size_t seen = pulse.common_template.size();
        const std::size_t needed = std::min(
            most_template_values,
            calorimeter.samples - static_cast<std::size_t>(calorimeter.first_sample + calorimeter.crossings[0]));
        if (seen >= needed) return;
        reporter_.note(fmt::format(
            "The waveforms show {} values of the template, and crossing {} needs {}. The rest {}. Longer waveforms "
            "would measure them.",
            seen, calorimeter.crossings[0], needed, extend_tail(pulse, needed) ? "continue its fall" : "are zero"));
    }

    const PulseCard& card_;
    CardDraft draft_;
    Reporter& reporter_;
    EstimateResult result_;
};

}  // namespace

EstimateResult estimate_card(const PulseCard& card, const EstimateRequest& request, Reporter& reporter) {
    if (!request.empty_triggers && !has_valid_noise(card.calorimeter, card.calorimeter.gains[0], 0))
        throw InputError("{}: the card has no valid noise. Add it, or give empty triggers with --empty.",
                         card.file.string());
    if (!request.isolated_pulses && card.all.find("pulse") == nullptr)
        throw InputError("{}: the card has no pulse. Add it, or name a file of isolated pulses after the card.",
                         card.file.string());
    require_writable(request.output);
    Estimator estimator(card, reporter);
    if (request.empty_triggers) estimator.measure_noise(*request.empty_triggers);
    if (request.isolated_pulses) estimator.measure_pulse(*request.isolated_pulses);
    return estimator.write(request);
}

}  // namespace hemera::pulses
