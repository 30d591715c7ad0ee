#!/bin/bash
# Boots Debian's kernel under QEMU software emulation with a real verbs device (Soft-RoCE, rxe0).
# Usage: softroce-vm.sh SCRIPT   runs SCRIPT as root in the guest.
# The guest sees the host's file system read-only, so freshly built binaries run from where they are
# (but not from under /run or /mnt). The exit status is SCRIPT's; 125 means no result from the guest.
# The guest has no network card; rxe0 sits on a veth pair (eth0 10.78.0.1/24, peer0). Scratch: /mnt.
# Debian: qemu-system-x86 ibverbs-utils ibverbs-providers iproute2 kmod cpio. The kernel and busybox
# are downloaded and unpacked, never installed; set CACHE=DIR to keep them between runs.
set -euo pipefail
T=$(mktemp -d); trap 'rm -rf "$T"' EXIT
C=${CACHE:-$T/cache}; mkdir -p "$C"
if [ ! -e "$C/ready" ]; then (
  cd "$C"
  apt-get -qq -o APT::Sandbox::User="$(id -un)" download busybox-static \
    "$(apt-cache depends linux-image-amd64 | awk '/Depends: linux-image/{print $2}')"
  for d in *.deb; do dpkg-deb -x "$d" pkg; done
  v=$(ls pkg/lib/modules); depmod -b pkg "$v"; mkdir -p rd/{bin,mod,host}
  cp pkg/bin/busybox rd/bin; cp pkg/boot/vmlinuz-* vmlinuz
  modprobe -d pkg -S "$v" -a --show-depends virtio_pci 9pnet_virtio 9p veth crc32_generic rdma_rxe |
    awk '$1=="insmod" && !seen[$2]++{print $2}' |
    while read -r m; do cp "$m" rd/mod; basename "$m"; done >rd/modules
  rm -rf pkg ./*.deb; touch ready
) fi
cp -a "$C/rd" "$T/rd"
cat >"$T/rd/init" <<'INIT'
#!/bin/busybox sh
/bin/busybox --install -s /bin
for m in $(cat /modules); do insmod /mod/$m; done
mount -t 9p -o trans=virtio,version=9p2000.L,ro,cache=loose,msize=512000 host /host
mount -t proc proc /host/proc; mount -t sysfs sys /host/sys; mount -t devtmpfs dev /host/dev
mkdir /host/dev/shm; mount -t tmpfs shm /host/dev/shm; mount -t tmpfs -o mode=1777 run /host/run
mount -t cgroup2 cgroup /host/sys/fs/cgroup; mount -t tmpfs -o mode=1777 scratch /host/mnt
cp /setup /job /bin/busybox /host/run; export PATH=/usr/sbin:/usr/bin:/sbin:/bin TMPDIR=/mnt
exec switch_root /host /bin/bash -c 'bash -e /run/setup && bash /run/job; echo "GUEST_EXIT=$?"; /run/busybox poweroff -f'
INIT
cat >"$T/rd/setup" <<'SETUP'
ip link set lo up; ip link add eth0 type veth peer name peer0
ip addr add 10.78.0.1/24 dev eth0; ip link set peer0 up; ip link set eth0 up
rdma link add rxe0 type rxe netdev eth0; chmod 666 /dev/infiniband/uverbs*
SETUP
cp "$1" "$T/rd/job"
chmod +x "$T/rd/init"; (cd "$T/rd"; find . | cpio -o -H newc --quiet) >"$T/initrd"
setpriv --pdeathsig TERM timeout --foreground "${TIMEOUT:-300}" \
  qemu-system-x86_64 -accel tcg -cpu max -m 1024 -nodefaults -nic none -display none \
  -serial stdio -no-reboot -kernel "$C/vmlinuz" -initrd "$T/initrd" \
  -append 'console=ttyS0 loglevel=1 panic=-1 mitigations=off cryptomgr.notests' \
  -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap </dev/null |
  tr -d '\r' | tee "$T/console"
exit "$(sed -n 's/^GUEST_EXIT=//p' "$T/console" | grep . || echo 125)"
