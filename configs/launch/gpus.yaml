# A copy of the model on each GPU. Set the number with --num_processes, and for several machines
# add --num_machines, --machine_rank and --main_process_ip.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 2
