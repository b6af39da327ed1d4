# DeepSpeed ZeRO 2, launched from the repository's root. The flags of gpus.yaml apply here too.
compute_environment: LOCAL_MACHINE
distributed_type: DEEPSPEED
num_machines: 1
num_processes: 2
deepspeed_config:
  deepspeed_config_file: configs/launch/zero2.json
  deepspeed_multinode_launcher: standard
  zero3_init_flag: false
