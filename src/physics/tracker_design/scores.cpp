#include "physics/tracker_design/scores.hpp"

#include <algorithm>
#include <bit>
#include <numbers>

#include "physics/tracker_design/helix.hpp"

namespace hemera::tracker {
namespace {

constexpr double size_bins_per_octave = 16;
constexpr double fixed_point_unit = 1 << 16;
constexpr double share_within_one_sigma = 0.6827;

template <std::size_t size>
std::size_t bin_among(const std::array<double, size>& edges, double value) {
    return static_cast<std::size_t>(std::upper_bound(edges.begin() + 1, edges.end() - 1, value) - edges.begin() - 1);
}

/// Lists the scores in which something of that pT and direction counts.
std::vector<Score*> scores_at(Scores& scores, double pt, double cot_theta, double min_pt) {
    Score* by_pt = &scores.by_pt[bin_among(Scores::pt_edges, pt)];
    if (pt < min_pt) return {by_pt};
    return {by_pt, &scores.total, &scores.by_eta[bin_among(Scores::eta_edges, std::asinh(cot_theta))]};
}

TrackParameters true_parameters(const Tracker& tracker, const TrueParticle& particle) {
    const auto& [px, py, pz] = particle.momentum;
    const double pt = radius_of(particle.momentum);
    const HostHelix helix = HostHelix::through(displacement(tracker.beam_spot, particle.vertex), std::atan2(py, px),
                                               pz / pt, -particle.charge * tracker.gev_per_radius / pt);
    return {helix.phi, helix.d0, particle.charge / pt, helix.cot_theta, helix.z0};
}

void add_residuals(Score& score, const FoundTrack& track, const TrackParameters& truth) {
    for (std::size_t i = 0; i < truth.size(); ++i) {
        const double residual = track.values[i] - truth[i];
        score.residuals[i].add(parameter_names[i] == "phi" ? std::remainder(residual, 2 * std::numbers::pi) : residual,
                               track.variances[i]);
    }
}

/// Counts the tracks, and returns for each particle the longest track that matches it, or null.
std::vector<const FoundTrack*> score_tracks(Scores& scores, const EventTruth& truth,
                                            std::span<const FoundTrack> tracks) {
    std::vector<const FoundTrack*> best(truth.particles.size(), nullptr);
    std::vector<std::int64_t> matches;
    for (const FoundTrack& track : tracks) {
        if (matches.emplace_back(matched_particle(truth, track)) == TrueHit::noise) continue;
        const FoundTrack*& rival = best[static_cast<std::size_t>(matches.back())];
        if (rival == nullptr || track.hits.size() > rival->hits.size()) rival = &track;
    }
    for (std::size_t i = 0; i < tracks.size(); ++i) {
        const auto& [phi, d0, q_over_pt, cot_theta, z0] = tracks[i].values;
        const bool is_fake = matches[i] == TrueHit::noise;
        for (Score* score : scores_at(scores, 1 / std::abs(q_over_pt), cot_theta, 0)) {
            ++score->tracks;
            score->fakes += is_fake ? 1 : 0;
            score->duplicates += !is_fake && best[static_cast<std::size_t>(matches[i])] != &tracks[i] ? 1 : 0;
        }
    }
    return best;
}

/// Gives each particle's layers as the bits of a number.
std::vector<std::uint64_t> layers_crossed(const EventTruth& truth) {
    static_assert(Tracker::most_layers <= 64);
    std::vector<std::uint64_t> layers(truth.particles.size());
    for (const TrueHit& hit : truth.hits) {
        if (hit.particle != TrueHit::noise)
            layers[static_cast<std::size_t>(hit.particle)] |= std::uint64_t{1} << hit.layer;
    }
    return layers;
}

}  // namespace

void Residuals::add_to_bin(int bin, std::int64_t count) {
    auto place = std::ranges::lower_bound(sizes_, bin, {}, [](const auto& entry) { return entry.first; });
    if (place == sizes_.end() || place->first != bin) place = sizes_.emplace(place, bin, 0);
    place->second += count;
}

void Residuals::add(double residual, double variance) {
    ++count_;
    const double size = std::isnan(residual) ? INFINITY : std::abs(residual);
    add_to_bin(static_cast<int>(std::floor(size_bins_per_octave * std::log2(std::clamp(size, 1e-30, 1e30)))), 1);
    const double pull = residual / std::sqrt(variance);
    if (!(std::abs(pull) <= greatest_pull)) return;
    ++pulls_;
    pull_sum_ += std::llround(pull * fixed_point_unit);
    pull_square_sum_ += std::llround(pull * pull * fixed_point_unit);
}

Residuals& Residuals::operator+=(const Residuals& other) {
    for (const auto& [bin, count] : other.sizes_) add_to_bin(bin, count);
    count_ += other.count_;
    pulls_ += other.pulls_;
    pull_sum_ += other.pull_sum_;
    pull_square_sum_ += other.pull_square_sum_;
    return *this;
}

double Residuals::resolution() const {
    double missing = share_within_one_sigma * static_cast<double>(count_);
    for (const auto& [bin, count] : sizes_) {
        const auto content = static_cast<double>(count);
        if (missing <= content) return std::exp2((bin + missing / content) / size_bins_per_octave);
        missing -= content;
    }
    return NAN;
}

double Residuals::pull_mean() const {
    return pulls_ > 0 ? static_cast<double>(pull_sum_) / fixed_point_unit / static_cast<double>(pulls_) : NAN;
}

double Residuals::pull_width() const {
    if (pulls_ < 2) return NAN;
    const auto count = static_cast<double>(pulls_);
    const double squares = static_cast<double>(pull_square_sum_) / fixed_point_unit - count * pull_mean() * pull_mean();
    return std::sqrt(std::max(0.0, squares) / (count - 1));
}

Score& Score::operator+=(const Score& other) {
    for (const auto count : {&Score::particles, &Score::found, &Score::tracks, &Score::fakes, &Score::duplicates}) {
        this->*count += other.*count;
    }
    for (std::size_t i = 0; i < residuals.size(); ++i) residuals[i] += other.residuals[i];
    return *this;
}

Scores& Scores::operator+=(const Scores& other) {
    total += other.total;
    for (std::size_t i = 0; i < by_pt.size(); ++i) by_pt[i] += other.by_pt[i];
    for (std::size_t i = 0; i < by_eta.size(); ++i) by_eta[i] += other.by_eta[i];
    return *this;
}

std::int64_t matched_particle(const EventTruth& truth, const FoundTrack& track) {
    const auto particle_of = [&](std::size_t hit) { return truth.hits[hit].particle; };
    for (const std::size_t hit : track.hits) {
        const std::int64_t particle = particle_of(hit);
        if (4 * std::ranges::count(track.hits, particle, particle_of) >= 3 * std::ssize(track.hits)) return particle;
    }
    return TrueHit::noise;
}

Scores score_event(const Tracker& tracker, const WantedParticles& wanted, const EventTruth& truth,
                   std::span<const FoundTrack> tracks) {
    Scores scores;
    const std::vector<const FoundTrack*> best = score_tracks(scores, truth, tracks);
    const std::vector<std::uint64_t> layers = layers_crossed(truth);
    for (std::size_t i = 0; i < truth.particles.size(); ++i) {
        const TrueParticle& particle = truth.particles[i];
        const double pt = radius_of(particle.momentum);
        if (particle.charge == 0 || pt == 0 || static_cast<std::size_t>(std::popcount(layers[i])) < wanted.min_layers ||
            radius_of(displacement(tracker.beam_spot, particle.vertex)) > wanted.max_vertex_radius) {
            continue;
        }
        for (Score* score : scores_at(scores, pt, particle.momentum[2] / pt, wanted.min_pt)) {
            ++score->particles;
            if (best[i] == nullptr) continue;
            ++score->found;
            add_residuals(*score, *best[i], true_parameters(tracker, particle));
        }
    }
    return scores;
}

}  // namespace hemera::tracker
