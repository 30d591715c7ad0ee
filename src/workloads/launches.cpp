// A workload's pods either each run a part of the job and meet, or one of them starts the ranks in the others.
#include "workloads/launches.h"

#include "job/agreement.h"
#include "job/environment.h"
#include "job/launcher.h"
#include "job/launcher_traits.h"
#include "job/tasks.h"
#include "job/unknown_programs.h"
#include "workloads/pod_grants.h"
#include "workloads/pod_launch.h"
#include "workloads/pod_names.h"
#include "workloads/role_variables.h"

namespace preflight {
namespace {

using Pods = std::vector<PodLaunch>;

bool has_launcher(const PodLaunch& pod) { return pod.launch.weight >= Weight::ranks || !pod.launch.stages.empty(); }

/// Its server or trainer has Ray place the workers, or will if they outnumber the pod's GPUs.
bool asks_ray(const PodLaunch& pod) {
    const Reading& reading = pod.launch.reading;
    if (reading.fallback.value_or(Fallback::none) == Fallback::ray)
        return pod.grants().gpus.given != Given::yes || (pod.grants().gpus.count && reading.parallelism &&
                                                         reading.parallelism->product > pod.grants().gpus.count);
    const bool is_placed =
        any(pod.launch.stages, [](const LaunchStage& stage) { return stage.launcher != Launcher::framework; });
    return reading.may_start_other_nodes && has_launcher(pod) && !is_placed;
}

bool starts_ranks_by_ssh(const PodLaunch& pod) {
    return pod.role->is_mpi_launcher || starts_remote_ranks({.launch = pod.launch.stages}, pod.shape()) ||
           (find_stage({.launch = pod.launch.stages}, Launcher::mpirun) != nullptr && pod.launch.reading.submits);
}

bool take_one_way(const PodLaunch& one, const PodLaunch& other) {
    return one.role == other.role && one.launch.place == other.launch.place && one.launch.weight == other.launch.weight;
}

/// For an mpirun whose hosts are computed. An even spread is the best that can happen. Without -np, its ranks are the
/// slots that the script writes for each host, if it writes only one such count.
void spread_over_pods(LaunchStage& mpirun, const std::string& script, int pods) {
    std::set<std::optional<int>> slots;
    for (const std::string& word : words(script, " \t\n\"';|>"))
        if (word.starts_with("slots=")) slots.insert(as_count(split(word, "=").back()));
    std::int64_t ranks = count_in_option(mpirun, "np").value_or(Count{}).value;
    if (!mpirun.options.contains("np") && !mpirun.options.contains("npernode") && slots.size() == 1)
        ranks = std::int64_t{slots.begin()->value_or(0)} * pods;
    if (ranks <= 0 || ranks > largest_count) return;
    const auto count = static_cast<int>(ranks);
    mpirun.placement = {.nodes = std::min(pods, count),
                        .local_ranks = (count + pods - 1) / pods,
                        .ranks = count,
                        .source = sformat("mpirun's {} ranks on {}", count, counted(pods, "pod"))};
}

/// The GPUs that each process of nccl-tests drives, as a rank each. Nothing for another program.
std::optional<int> gpus_of_nccl_test(const Launch& launch) {
    if (!is_nccl_test(launch.program)) return std::nullopt;
    const LauncherOptions options = options_among(launch.words, {.aliases = "ngpus=g nthreads=t"});
    return as_count(
        std::to_string(std::int64_t{options.count("g", 1).value_or(0)} * options.count("t", 1).value_or(0)));
}

/// One task in a pod may start any number of ranks, unless its line or the pod's one GPU says how many.
void count_ranks_of_tasks(PodLaunch& launcher, const Pods& hosts) {
    const Shape shape = launcher.shape();
    if (!shape.local_tasks || shape.local_tasks->value != 1 || !shape.nodes) return;
    LaunchStage& mpirun = launcher.launch.stages.front();
    const bool has_one_gpu = all(hosts, [](const PodLaunch& host) { return host.grants().gpus.count == 1; });
    const int each = gpus_of_nccl_test(launcher.launch).value_or(has_one_gpu ? 1 : 0);
    if (each > 0) mpirun.options[tasks_are_ranks_mark] = "1";
    if (each > 1 && each <= largest_count / shape.nodes->value)
        mpirun.placement = {.nodes = shape.nodes->value,
                            .local_ranks = each,
                            .ranks = each * shape.nodes->value,
                            .source = sformat("the test's {} GPUs in each pod", each)};
}

class WorkloadReader {
public:
    WorkloadReader(const Workload& workload, const NodeSize& node)
        : workload_(&workload), objections_(workload.objections) {
        std::size_t number = 0;
        for (const PodRole& role : workload.roles) {
            append(pods_, follow_role(workload, role, number, node));
            number += static_cast<std::size_t>(role.count);
        }
    }

    std::vector<LaunchLine> launches() {
        if (!any(pods_, &PodLaunch::has_gpus) && !any(pods_, has_launcher)) return {};
        Pods judged;
        if (workload_->is_ray_cluster)
            judged = on_ray_cluster();
        else if (const PodLaunch* launcher = first(pods_, starts_ranks_by_ssh))
            judged = behind_launcher(*launcher);
        else if (const PodLaunch* driver = first(pods_, asks_ray))
            judged = behind_ray_driver(*driver);
        else
            judged = meeting_each_other();
        return mapped(judged, [&](PodLaunch pod) { return finished(std::move(pod)); });
    }

private:
    /// The first of each role, and any that runs something else.
    static Pods distinct(const Pods& pods) {
        Pods kept;
        for (const PodLaunch& pod : pods)
            if (!any(kept, [&](const PodLaunch& other) { return take_one_way(pod, other); })) kept.push_back(pod);
        return kept;
    }

    static Pods one_of_each_role(const Pods& pods) {
        Pods kept;
        for (const PodLaunch& pod : pods)
            if (kept.empty() || kept.back().role != pod.role) kept.push_back(pod);
        return kept;
    }

    static int count_of_pods(const Pods& pods) {
        std::int64_t count = 0;
        for (const PodLaunch& pod : one_of_each_role(pods)) count += pod.role->count;
        return static_cast<int>(std::min<std::int64_t>(count, largest_count));
    }

    /// Those with GPUs, or if none asks for any, all but a launcher.
    Pods hosts_of_ranks() const {
        const auto gets_ranks = [](const PodLaunch& pod) { return pod.has_gpus || pod.role->is_in_host_file; };
        const Pods others = filtered(pods_, [](const PodLaunch& pod) { return !pod.role->is_mpi_launcher; });
        if (any(pods_, &PodLaunch::has_gpus)) return filtered(pods_, gets_ranks);
        return others.empty() ? pods_ : others;
    }

    void check_name(const Pods& askers, const std::string& name, const std::string& place) {
        for (const PodLaunch& pod : one_of_each_role(askers))
            if (const auto objection = objection_to_name(*workload_, *pod.role, name, place)) {
                objections_.push_back(*objection);
                return;
            }
    }

    void compare_variables(const Pods& pods) {
        std::set<const PodRole*> differing; // one pod speaks for its role
        for (const PodLaunch& pod : pods) {
            const std::vector<Objection> found = differing_variables(pods.front(), pod);
            if (!found.empty() && differing.insert(pod.role).second) append(objections_, found);
        }
    }

    /// The launcher's line, once in each kind of container in which its ranks run.
    static Pods in_containers_of(const PodLaunch& launcher, const Pods& hosts) {
        return mapped(one_of_each_role(hosts), [&](const PodLaunch& host) {
            PodLaunch judged = launcher;
            judged.grants() = host.grants();
            judged.container = host.container;
            return judged;
        });
    }

    Pods behind_launcher(PodLaunch launcher) {
        const Pods hosts = hosts_of_ranks();
        Launch& launch = launcher.launch;
        judge_agreement(launch);
        const auto mpirun = std::ranges::find(launch.stages, Launcher::mpirun, &LaunchStage::launcher);
        if (mpirun != launch.stages.end()) {
            for (Objection& objection : launch.reading.objections)
                if (objection.kind == Objection::Kind::counts && !workload_->fixes.slots.empty())
                    objection.fix = workload_->fixes.slots;
            if (!launcher.shape().nodes && launch.reading.objections.empty() && !workload_->has_siblings)
                spread_over_pods(*mpirun, launcher.line, count_of_pods(hosts));
            if (launch.stages.size() == 1) count_ranks_of_tasks(launcher, hosts);
        }
        if (!workload_->meeting_name.empty()) check_name({launcher}, workload_->meeting_name, launch.place);
        for (const PodLaunch& host : one_of_each_role(hosts))
            if (const auto objection = variables_behind_sshd(launcher, host)) objections_.push_back(*objection);
        return in_containers_of(launcher, hosts);
    }

    /// Ray's workers may go to any of these pods.
    void place_by_ray(Launch& launch, const Pods& hosts, bool may_grow) {
        std::int64_t offered = 0;
        int most = 0;
        for (const PodLaunch& host : one_of_each_role(hosts)) {
            const std::optional<int> gpus = host.grants().gpus.count;
            may_grow = may_grow || !gpus || is_privileged(*host.container);
            offered += std::int64_t{host.role->count} * gpus.value_or(0);
            most = std::max(most, gpus.value_or(0));
        }
        const std::optional<Parallelism>& sizes = launch.reading.parallelism;
        const bool is_server = sizes && sizes->is_whole;
        const Placement asked =
            launch.stages.empty() ? Placement() : launch.stages.back().placement.value_or(Placement());
        const std::int64_t wanted =
            is_server ? sizes->product : std::int64_t{asked.nodes.value_or(0)} * asked.local_ranks.value_or(0);
        if (wanted > offered && !may_grow)
            launch.object(
                {.kind = Objection::Kind::counts,
                 .text =
                     sformat("Ray is asked for {} GPUs, and {} has {} in {}. The job will wait for the rest for ever.",
                             wanted, workload_->title(), offered, counted(count_of_pods(hosts), "pod")),
                 .fix = "give the job more pods or GPUs, or lower its sizes"});
        launch.reading.fallback = Fallback::none;
        if (!is_server) return;
        launch.stages.clear();
        Placement placement{.ranks = sizes->product, .source = sformat("{} workers that Ray places", sizes->product)};
        placement.local_ranks = most > 0 ? std::min(most, sizes->product) : sizes->product;
        placement.nodes = (sizes->product + *placement.local_ranks - 1) / *placement.local_ranks;
        launch.add_stage({.launcher = Launcher::framework, .placement = placement});
    }

    Pods behind_ray_driver(PodLaunch driver) {
        const Pods hosts = hosts_of_ranks();
        const bool is_copy = workload_->bond != Workload::Bond::one_job && all(hosts, asks_ray);
        const bool may_join_others = driver.launch.variable("RAY_ADDRESS") != nullptr ||
                                     (workload_->has_siblings && driver.launch.server_variables);
        if (!is_copy && count_of_pods(pods_) > 1) {
            compare_variables(hosts);
            if (!workload_->meeting_name.empty()) check_name(pods_, workload_->meeting_name, driver.launch.place);
            place_by_ray(driver.launch, hosts, may_join_others);
            return in_containers_of(driver, hosts);
        }
        // A head with no pods of its own may wait for others. With no head, the pod's GPUs are all.
        if (may_join_others || driver.launch.server_variables || driver.launch.stages.empty()) {
            PodRole alone = *driver.role;
            alone.count = 1;
            PodLaunch own = driver;
            own.role = &alone;
            place_by_ray(driver.launch, {own}, may_join_others || workload_->has_siblings || count_of_pods(pods_) > 1);
        }
        driver.launch.reading.fallback = Fallback::none;
        return {driver};
    }

    Pods on_ray_cluster() {
        const Pods hosts = hosts_of_ranks();
        // A launcher of ranks in the entrypoint starts them on the head alone.
        if (const PodLaunch& head = pods_.front();
            has_launcher(head) && !asks_ray(head) &&
            head.launch.reading.fallback.value_or(Fallback::none) != Fallback::ray)
            return {head};
        compare_variables(hosts);
        if (count_of_pods(pods_) > 1) check_name(pods_, workload_->meeting_name, workload_->place);
        Pods judged = one_of_each_role(hosts);
        for (PodLaunch& pod : judged) {
            if (has_launcher(pod)) {
                place_by_ray(pod.launch, hosts, workload_->may_grow);
                continue;
            }
            pod.launch.pass_over("how the cluster's programs choose their ranks");
            add_stage_of_pods(pod, count_of_pods(hosts));
        }
        return judged;
    }

    /// For pods whose program says nothing of the job's shape.
    void add_stage_of_pods(PodLaunch& pod, int count) const {
        const MaybeCount world = pod.shape().world_size;
        Placement placement{.nodes = count,
                            .rank_for_each_gpu = true,
                            .source = sformat("{}'s {}", workload_->title(), counted(count, "pod"))};
        if (world && world->value % count == 0) {
            placement.rank_for_each_gpu = false;
            placement.local_ranks = world->value / count;
            placement.ranks = world->value;
        }
        pod.launch.add_stage({.launcher = Launcher::framework, .placement = placement});
    }

    /// Each role is a job of its own, if each launcher waits for just its own role's pods.
    std::vector<Pods> jobs_among(const Pods& pods) const {
        const auto is_self_sufficient = [](const PodLaunch& pod) {
            const MaybeCount nodes = pod.shape().nodes;
            return !nodes || nodes->value == 1 || nodes->value == pod.role->count || nodes->value == pod.role->period;
        };
        const bool waits_for_all = any(pods, [&](const PodLaunch& pod) {
            const Shape shape = pod.shape();
            return shape.world_size && !shape.nodes && shape.world_size->value > pod.role->count;
        });
        if (workload_->bond == Workload::Bond::one_job || waits_for_all || !all(pods, is_self_sufficient))
            return {pods};
        return mapped(one_of_each_role(pods), [&](const PodLaunch& head) {
            return filtered(pods, [&](const PodLaunch& pod) { return pod.role == head.role; });
        });
    }

    Pods meeting_each_other() {
        const auto takes_part = [](const PodLaunch& pod) {
            return pod.has_gpus || has_launcher(pod) || !pod.role->container.empty();
        };
        Pods judged;
        for (const Pods& job : jobs_among(filtered(pods_, takes_part))) append(judged, judge_meeting(job));
        if (const auto speaker = std::ranges::find_if(judged, has_launcher); speaker != judged.end())
            std::rotate(judged.begin(), speaker, speaker + 1);
        return judged;
    }

    Pods judge_meeting(const Pods& job) {
        const auto is_read = [](const PodLaunch& pod) {
            return !pod.launch.reading.lost && pod.launch.weight >= Weight::python;
        };
        const bool has_launchers = any(job, has_launcher);
        const Pods members =
            filtered(job, [&](const PodLaunch& pod) { return is_read(pod) && has_launcher(pod) == has_launchers; });
        const int count = count_of_pods(job);
        const Shape shape = (members.empty() ? job : members).front().shape();
        const bool is_one_job = workload_->bond == Workload::Bond::one_job || shape.spans_nodes() ||
                                (shape.world_size && shape.world_size->value > 1);
        if (is_one_job && !members.empty()) compare_members(members, count, members.size() == job.size());
        if (is_one_job) compare_variables(job);

        // A pod that only waits beside those that launch has nothing to judge.
        Pods judged = distinct(
            filtered(job, [&](const PodLaunch& pod) { return !has_launchers || pod.launch.weight >= Weight::python; }));
        for (PodLaunch& pod : judged) {
            if (pod.launch.stages.size() == 1 && pod.launch.stages.front().launcher == Launcher::mpirun)
                count_ranks_of_tasks(pod, {pod});
            const Shape own = pod.shape();
            if (pod.launch.stages.empty() && !own.nodes && is_one_job && count > 1 && is_read(pod))
                add_stage_of_pods(pod, count);
            // An elastic job has the pods that there are.
            const bool is_elastic = own.nodes && own.nodes->is_range && !pod.launch.stages.empty();
            if (is_elastic && workload_->bond != Workload::Bond::part && count <= own.nodes->value)
                pod.launch.stages.back().options["nnodes"] = std::to_string(count);
        }
        return judged;
    }

    void compare_members(const Pods& members, int count, bool are_all_read) {
        if (any(objections_, [](const Objection& each) { return each.kind == Objection::Kind::file; })) return;
        const PodLaunch& head = members.front();
        const Shape shape = head.shape();
        const std::optional<Rendezvous> meeting =
            plan_rendezvous({.job = {.launch = head.launch.stages}}, head.variables(), shape);
        const bool meets_elsewhere = meeting && !names_own_pod(*workload_, meeting->host);
        const bool starts_later = shape.node_rank && shape.node_rank->value > 0;
        const bool may_have_more = workload_->bond != Workload::Bond::one_job && workload_->has_siblings &&
                                   (count == 1 || starts_later || meets_elsewhere);
        const PodGroup group{.title = workload_->title(),
                             .count = count,
                             .count_origin = workload_->count_origin,
                             .members =
                                 mapped(members, [](const PodLaunch& pod) { return participant_of(pod.launch); }),
                             .are_all_read = are_all_read,
                             .may_be_copies = workload_->bond != Workload::Bond::one_job,
                             .has_company = may_have_more || workload_->may_grow,
                             .is_count_sure = workload_->bond != Workload::Bond::part && !starts_later,
                             .count_fix = workload_->fixes.counts,
                             .address_fix = workload_->fixes.address,
                             .number_fix = workload_->fixes.numbers};
        if (const std::optional<Objection> fault = fault_among_pods(head.launch, group)) {
            objections_.push_back(*fault);
            return;
        }
        const bool needs_name =
            shape.spans_nodes() || (!shape.nodes && shape.world_size && shape.world_size->value > 1);
        if (needs_name && count > 1 && workload_->objection_to_meeting)
            objections_.push_back(*workload_->objection_to_meeting);
        if (needs_name && workload_->bond == Workload::Bond::one_job)
            for (const PodLaunch& pod : one_of_each_role(members)) append(objections_, differing_sizes(head, pod));
        const bool uses_etcd = !head.launch.stages.empty() &&
                               variable_text(head.launch.stages.back().options, "rdzv-backend").starts_with("etcd");
        if (!needs_name || uses_etcd || head.launch.text_of("PET_RDZV_BACKEND").starts_with("etcd")) return;
        const PodLaunch& last = members.back();
        if (const auto used = plan_rendezvous({.job = {.launch = last.launch.stages}}, last.variables(), last.shape()))
            check_name({last, head}, used->host, last.launch.place);
    }

    LaunchLine finished(PodLaunch pod) const {
        const MaybeCount ranks = pod.shape().local_ranks;
        if (is_privileged(*pod.container) && ranks && ranks->value > pod.grants().gpus.count && !pod.files->size.gpus)
            pod.grants().gpus.count.reset();
        for (const Objection& objection : objections_) pod.launch.object(objection);
        for (Objection& objection : pod.launch.reading.objections)
            objection.place = pod.files->in_manifest(objection.place);
        return finish_launch(pod.launch);
    }

    const Workload* workload_;
    Pods pods_;
    std::vector<Objection> objections_; ///< to the whole workload
};

} // namespace

std::vector<LaunchLine> launches_of(const Workload& workload, const NodeSize& node) {
    return WorkloadReader(workload, node).launches();
}

} // namespace preflight
