/* The columns of the tables of GPUs. */
#include "record/rows_gpu.h"

static const struct column gpu_device_columns[] = {
    COLUMN(gpu_device_row, gpu),
    COLUMN(gpu_device_row, parent),
    COLUMN(gpu_device_row, index),
    COLUMN(gpu_device_row, uuid),
    COLUMN(gpu_device_row, name),
    COLUMN(gpu_device_row, driver),
    COLUMN(gpu_device_row, pci),
    COLUMN(gpu_device_row, pci_path),
    COLUMN(gpu_device_row, cpus),
    COLUMN(gpu_device_row, numa),
    COLUMN(gpu_device_row, memory_bytes),
    COLUMN(gpu_device_row, pcie_generation),
    COLUMN(gpu_device_row, pcie_width),
    COLUMN(gpu_device_row, max_sm_mhz),
    COLUMN(gpu_device_row, power_limit_mw),
    COLUMN(gpu_device_row, sliced),
};
const struct table_kind gpu_device_table =
    TABLE_KIND("gpu_device", gpu_device_row, gpu_device_columns);

static const struct column gpu_adapter_columns[] = {
    COLUMN(gpu_adapter_row, name), COLUMN(gpu_adapter_row, pci),  COLUMN(gpu_adapter_row, pci_path),
    COLUMN(gpu_adapter_row, cpus), COLUMN(gpu_adapter_row, numa),
};
const struct table_kind gpu_adapter_table =
    TABLE_KIND("gpu_adapter", gpu_adapter_row, gpu_adapter_columns);

static const struct column gpu_link_columns[] = {
    COLUMN(gpu_link_row, gpu),
    COLUMN(gpu_link_row, link),
    COLUMN(gpu_link_row, end),
    COLUMN(gpu_link_row, end_pci),
    COLUMN(gpu_link_row, bytes_per_second),
};
const struct table_kind gpu_link_table = TABLE_KIND("gpu_link", gpu_link_row, gpu_link_columns);

static const struct column gpu_sample_columns[] = {
    COLUMN(gpu_sample_row, gpu),
    COLUMN_STEPS(gpu_sample_row, time),
    COLUMN(gpu_sample_row, ns),
    COLUMN(gpu_sample_row, busy_percent),
    COLUMN(gpu_sample_row, memory_busy_percent),
    COLUMN(gpu_sample_row, memory_bytes),
    COLUMN(gpu_sample_row, power_mw),
    COLUMN(gpu_sample_row, sm_mhz),
    COLUMN(gpu_sample_row, memory_mhz),
    COLUMN(gpu_sample_row, celsius),
    COLUMN(gpu_sample_row, throttle),
    COLUMN(gpu_sample_row, pcie_sent_rate),
    COLUMN(gpu_sample_row, pcie_received_rate),
    COLUMN(gpu_sample_row, query_ns),
};
const struct table_kind gpu_sample_table =
    TABLE_KIND("gpu_sample", gpu_sample_row, gpu_sample_columns);

static const struct column gpu_traffic_columns[] = {
    COLUMN(gpu_traffic_row, gpu),
    COLUMN(gpu_traffic_row, link),
    COLUMN_STEPS(gpu_traffic_row, time),
    COLUMN(gpu_traffic_row, ns),
    COLUMN(gpu_traffic_row, bytes_sent),
    COLUMN(gpu_traffic_row, bytes_received),
    COLUMN(gpu_traffic_row, wire_bytes_sent),
    COLUMN(gpu_traffic_row, wire_bytes_received),
};
const struct table_kind gpu_traffic_table =
    TABLE_KIND("gpu_traffic", gpu_traffic_row, gpu_traffic_columns);

static const struct column gpu_use_columns[] = {
    COLUMN_STEPS(gpu_use_row, process),
    COLUMN(gpu_use_row, ordinal),
    COLUMN(gpu_use_row, uuid),
    COLUMN(gpu_use_row, memory_bytes),
};
const struct table_kind gpu_use_table = TABLE_KIND("gpu_use", gpu_use_row, gpu_use_columns);

static const struct column gpu_kernel_columns[] = {
    COLUMN(gpu_kernel_row, kernel),
    COLUMN(gpu_kernel_row, name),
    COLUMN(gpu_kernel_row, mangled),
};
const struct table_kind gpu_kernel_table =
    TABLE_KIND("gpu_kernel", gpu_kernel_row, gpu_kernel_columns);

static const struct column gpu_work_columns[] = {
    COLUMN_STEPS(gpu_work_row, process), COLUMN(gpu_work_row, ordinal), COLUMN(gpu_work_row, kind),
    COLUMN(gpu_work_row, kernel),        COLUMN(gpu_work_row, count),   COLUMN(gpu_work_row, ns),
    COLUMN(gpu_work_row, bytes),
};
const struct table_kind gpu_work_table = TABLE_KIND("gpu_work", gpu_work_row, gpu_work_columns);

static const struct column nccl_peer_columns[] = {
    COLUMN_STEPS(nccl_peer_row, process),     COLUMN(nccl_peer_row, region),
    COLUMN_STEPS(nccl_peer_row, comm),        COLUMN(nccl_peer_row, peer),
    COLUMN(nccl_peer_row, messages_sent),     COLUMN(nccl_peer_row, bytes_sent),
    COLUMN(nccl_peer_row, messages_received), COLUMN(nccl_peer_row, bytes_received),
};
const struct table_kind nccl_peer_table = TABLE_KIND("nccl_peer", nccl_peer_row, nccl_peer_columns);
