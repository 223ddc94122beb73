#include "runtime/machine/machine.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <set>

#include <fmt/ranges.h>
#include <unistd.h>

#include "core/support/error.hpp"
#include "core/support/system.hpp"
#include "core/support/text.hpp"
#include "runtime/gpu/backends.hpp"
#include "runtime/gpu/gpu_device.hpp"
#include "runtime/machine/guarded_device.hpp"
#include "runtime/machine/sharing.hpp"

namespace hemera {

namespace {

using Findings = std::vector<gpu::Finding>;

/// Returns the usable devices that are `wanted`.
Findings usable(Findings findings, bool (*wanted)(const gpu::Finding&)) {
    std::erase_if(findings, [&](const gpu::Finding& finding) { return !finding.obstacle.empty() || !wanted(finding); });
    return findings;
}

bool is_any(const gpu::Finding& /*finding*/) {
    return true;
}
bool is_gpu(const gpu::Finding& finding) {
    return finding.kind != gpu::Finding::Kind::cpu;
}
bool is_discrete(const gpu::Finding& finding) {
    return finding.kind == gpu::Finding::Kind::discrete;
}

/// Whether Linux has a device file of any GPU's driver.
bool has_graphics_driver() {
    return std::ranges::any_of(std::array{"/dev/dri", "/dev/kfd", "/dev/nvidiactl", "/dev/dxg"},
                               [](const char* path) { return access(path, F_OK) == 0; });
}

/// A run that names no back end takes the discrete GPUs of the first back end that has any.
Findings default_accelerators() {
    for (const gpu::GpuBackend& backend : gpu::backends()) {
        if (backend.is_slow_to_search && !has_graphics_driver()) continue;
        if (Findings found = usable(backend.find_devices(), is_discrete); !found.empty()) return found;
    }
    return {};
}

/// Returns each GPU once, through the first back end that reaches it. A second way to the same GPU or to the CPU would
/// only compete with the first.
Findings all_accelerators() {
    Findings chosen;
    for (gpu::Finding& finding : usable(find_accelerators(), is_gpu)) {
        if (std::ranges::count(chosen, finding.identity, &gpu::Finding::identity) == 0)
            chosen.push_back(std::move(finding));
    }
    return chosen;
}

/// Returns the accelerators that a value of --backend stands for. If that names a GPU back end, `obstacles` gets an
/// entry for each of its findings, to explain an empty result.
Findings accelerators_for(const std::string& name, std::vector<std::string>& obstacles) {
    if (name == "cpu") return {};
    if (name.empty()) return default_accelerators();
    if (name == "all") return all_accelerators();
    const gpu::GpuBackend* backend = gpu::backend_named(name);
    if (backend == nullptr) {
        const std::vector<std::string> names = backend_names();
        throw InputError("there is no back end '{}'. Choose from {} and {}.", excerpt(name),
                         fmt::join(names.begin(), names.end() - 1, ", "), names.back());
    }
    const Findings found = backend->find_devices();
    for (const gpu::Finding& finding : found)
        obstacles.push_back(finding.name.empty() ? finding.obstacle : finding.name + ": " + finding.obstacle);
    return usable(found, usable(found, is_gpu).empty() ? is_any : is_gpu);
}

DevicePolicy policy_for(const std::string& backend, const Ranks* ranks, Reporter* reporter) {
    const bool is_required = gpu::backend_named(backend) != nullptr;
    const bool leads = ranks == nullptr || ranks->is_leader();
    if (reporter != nullptr && leads) {
        return {.is_required = is_required,
                .warn = [reporter](const std::string& text) { reporter->note("Warning: " + text); },
                .any_thread_may_warn = false};
    }
    const std::string place = leads ? "" : fmt::format("rank {} on {}: ", ranks->rank(), host_name());
    return {.is_required = is_required,
            .warn = [place](const std::string& text) { fmt::print(stderr, "Warning: {}{}\n", place, text); },
            .any_thread_may_warn = true};
}

}  // namespace

Machine::Machine(const MachineChoice& choice, Ranks* ranks, Reporter* reporter) : ranks_(ranks) {
    std::vector<std::string> obstacles;
    const Findings found = accelerators_for(choice.backend, obstacles);
    std::vector<std::string> own_identities;
    for (const gpu::Finding& finding : found) own_identities.push_back(finding.identity);
    // The ranks of a node tell each other which cores and devices they may use. All must get here, so a missing device
    // is reported only afterwards.
    const Bytes offer = pack(allowed_cores(), own_identities);
    const Network::Gathered node = ranks != nullptr ? ranks->gather_on_node(offer) : Network::Gathered{{offer}, 0};
    if (found.empty() && !obstacles.empty()) {
        throw InputError("no {} device can be used: {}. Or use the back end cpu.", choice.backend,
                         fmt::join(obstacles, "; "));
    }
    std::vector<std::vector<int>> cores;
    std::vector<std::vector<std::string>> identities;
    for (std::string_view value : node.values) {
        get(value, cores.emplace_back());
        get(value, identities.emplace_back());
    }

    threads_ = choice.threads > 0 ? choice.threads : share_of_cores(cores, node.own_place);
    host_ = make_cpu_device(choice.vector_width);
    host_->team = ThreadTeam(threads_);
    const DevicePolicy policy = policy_for(choice.backend, ranks, reporter);
    for (const std::size_t i : share_of_devices(identities, node.own_place)) {
        const gpu::Finding& finding = found[i];
        std::unique_ptr<Device> accelerator;
        try {
            const gpu::GpuOptions options{.block_shape = block_shape_from_environment(),
                                          .is_checked = choice.is_checked};
            accelerator = std::make_unique<gpu::GpuDevice>(finding.open(), options);
        } catch (const std::runtime_error& error) {
            obstacles_[{finding.backend, finding.identity}] = error.what();
            policy.warn(policy.verdict(fmt::format("{} ({})", finding.backend, finding.name), error.what()));
            continue;
        }
        std::unique_ptr<Device> spare = make_cpu_device(choice.vector_width);
        spare->team = host_->team;
        accelerators_.push_back(
            std::make_unique<GuardedDevice>(std::move(accelerator), std::move(spare), policy, choice.is_checked));
        devices_.push_back(accelerators_.back().get());
    }
    if (devices_.empty() || choice.backend == "all") devices_.push_back(host_.get());
}

Dispatcher& Machine::dispatcher() {
    return dispatcher_ ? *dispatcher_ : dispatcher_.emplace(threads_, devices_, ranks_);
}

/// Accelerators that were given up do not count, unless no other device is left.
std::vector<Device*> Machine::devices_in_use() const {
    std::vector<Device*> left = devices_;
    std::erase_if(left, [&](const Device* device) { return device != host_.get() && device->compute_units() == 0; });
    if (left.empty()) left.push_back(devices_[0]);
    return left;
}

std::string Machine::backend() const {
    std::set<std::string> names;
    for (const Device* device : devices_in_use()) names.insert(device->backend());
    return names.size() == 1 ? *names.begin() : "all";
}

std::string Machine::description() const {
    std::vector<std::string> names;
    std::ranges::transform(devices_in_use(), std::back_inserter(names), &Device::description);
    return fmt::format("{}, {} thread(s)", fmt::join(names, " + "), threads_);
}

std::string Machine::obstacle_of(const gpu::Finding& finding) const {
    const auto found = obstacles_.find({finding.backend, finding.identity});
    return found == obstacles_.end() ? "" : found->second;
}

void Machine::pass_on_warnings() {
    for (Device* device : devices_) device->pass_on_warning();
}

Findings find_accelerators() {
    Findings findings;
    for (const gpu::GpuBackend& backend : gpu::backends())
        std::ranges::move(backend.find_devices(), std::back_inserter(findings));
    return findings;
}

std::vector<std::string> backend_names() {
    std::vector<std::string> names{"cpu"};
    for (const gpu::GpuBackend& backend : gpu::backends()) names.emplace_back(backend.name());
    names.emplace_back("all");
    return names;
}

std::optional<jit::BlockShape> block_shape_from_environment() {
    const std::string text = environment("HEMERA_TEAM_SHAPE");
    if (text.empty()) return std::nullopt;
    std::vector<std::size_t> numbers;
    for (const std::string_view word : split(text, ", ")) numbers.push_back(std::max(0, to_integer(word).value_or(0)));
    if (numbers.size() != 3 || std::ranges::min(numbers) == 0 || !std::has_single_bit(numbers[0]) ||
        std::max(numbers[0], numbers[1]) > 32) {
        throw InputError(
            "HEMERA_TEAM_SHAPE is '{}'. Give points (a power of two), warps (both up to 32) and a look-ahead, as in "
            "4,8,512.",
            excerpt(text));
    }
    return jit::BlockShape{numbers[0], numbers[1], numbers[2]};
}

}  // namespace hemera
