// How the trainers that ask Ray for their GPUs spell their nodes, GPUs and parallel sizes.
#pragma once

#include <string_view>
#include <vector>

namespace preflight {

// A key is an option, an override as Hydra takes it, or an entry of the trainer's file; '.', '_' and '-' count as one.
// Lists have spaces between their items.

struct RoleKeys {
    std::string_view name;
    std::string_view nodes; ///< with `gpus`, its world. Empty if it has the actor's
    std::string_view gpus;
    std::string_view prefix; ///< of the keys in `sizes`
    std::string_view sizes;  ///< NAME=KEY, by the names of `Parallelism::sizes`
    std::string_view needs;  ///< keys of which one must be on for the sizes to count
    std::string_view unless; ///< keys that make them count for nothing
    bool is_whole = false;   ///< the sizes must multiply to its world, not only divide it
};

struct TrainerKeys {
    std::string_view name;
    std::string_view package; ///< a program that imports it and starts Ray has these keys in its file
    std::string_view nodes;   ///< of the actor, which the other roles may share
    std::string_view gpus;    ///< on each of those
    std::string_view module;  ///< the start of the modules for which `defaults` hold; empty for any
    std::string_view defaults;
    std::string_view shares;     ///< keys that put all roles on the actor's GPUs; empty if they are there anyway
    std::string_view apart;      ///< keys that undo that
    std::string_view lends;      ///< a key that, when off, takes some of the actor's GPUs for another role
    std::string_view other_gpus; ///< where roles do not share, all the GPUs beside the actor's
    std::vector<RoleKeys> roles;
};

inline constexpr std::string_view megatron_size_keys =
    "tp=tensor-model-parallel-size pp=pipeline-model-parallel-size cp=context-parallel-size "
    "ep=expert-model-parallel-size etp=expert-tensor-parallel-size";

inline const std::vector<TrainerKeys>& trainer_keys() {
    static const std::vector<TrainerKeys> trainers = {
        {.name = "verl",
         .nodes = "trainer.nnodes",
         .gpus = "trainer.n_gpus_per_node",
         .module = "verl.trainer.main_ppo",
         .defaults = "trainer.nnodes=1 trainer.n_gpus_per_node=8",
         // The reference and the critic live in the actor's processes, and so get its groups whatever they are told.
         .roles = {{.name = "actor", .prefix = "actor_rollout_ref.actor.megatron.", .sizes = megatron_size_keys},
                   {.name = "rollout",
                    .nodes = "rollout.nnodes",
                    .gpus = "rollout.n_gpus_per_node",
                    .prefix = "actor_rollout_ref.rollout.",
                    .sizes = "tp=tensor_model_parallel_size pp=pipeline_model_parallel_size dp=data_parallel_size",
                    .unless = "actor_rollout_ref.rollout.nnodes"}}},
        {.name = "NeMo RL",
         .package = "nemo_rl",
         .nodes = "cluster.num_nodes",
         .gpus = "cluster.gpus_per_node",
         .lends = "policy.generation.colocated.enabled",
         .roles = {{.name = "policy",
                    .prefix = "policy.megatron_cfg.",
                    .sizes = megatron_size_keys,
                    .needs = "policy.megatron_cfg.enabled"},
                   {.name = "policy",
                    .prefix = "policy.dtensor_cfg.",
                    .sizes = "tp=tensor_parallel_size cp=context_parallel_size",
                    .needs = "policy.dtensor_cfg.enabled",
                    .unless = "policy.megatron_cfg.enabled"}}},
        {.name = "OpenRLHF",
         .package = "openrlhf",
         .nodes = "actor.num_nodes",
         .gpus = "actor.num_gpus_per_node",
         .module = "openrlhf.cli.train_ppo_ray",
         .defaults = "actor.num_nodes=1 actor.num_gpus_per_node=8 "
                     "train.colocate_all=false colocate_all_models=false",
         .shares = "train.colocate_all colocate_all_models",
         .apart = "train.async_enable async_train",
         .roles = {{.name = "actor", .sizes = "tp=ds.tensor_parallel_size cp=ds.ring_attn_size cp=ring_attn_size"},
                   {.name = "vLLM engines",
                    .sizes = "tp=vllm.tensor_parallel_size dp=vllm.num_engines",
                    .needs = "train.colocate_all colocate_all_models",
                    .unless = "train.async_enable async_train",
                    .is_whole = true}}},
        {.name = "slime",
         .nodes = "actor-num-nodes",
         .gpus = "actor-num-gpus-per-node",
         .defaults = "actor-num-nodes=1 actor-num-gpus-per-node=8",
         .shares = "colocate debug-train-only rollout-external",
         .other_gpus = "rollout-num-gpus",
         .roles = {{.name = "actor", .sizes = megatron_size_keys, .unless = "debug-rollout-only"}}},
    };
    return trainers;
}

} // namespace preflight
