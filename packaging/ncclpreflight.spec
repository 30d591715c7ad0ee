# scripts/package defines version, and staged: the folder that holds the installed files.
Name: ncclpreflight
Version: %{version}
Release: 1
Summary: Checks a node before a multi-GPU NCCL job
License: Apache-2.0
AutoReqProv: no
Requires: glibc >= 2.28

# The binary is already stripped, and may be for another architecture.
%global __os_install_post %{nil}
%global _build_id_links none
%global _binary_payload w9.gzdio

%description
Says what NCCL will do on this node with this environment, whether that will
work, whose fault it is if not, and which variables to set.

%install
cp -a %{staged}/. %{buildroot}

%files
/usr/bin/ncclpreflight
/usr/share/ncclpreflight
/usr/share/bash-completion/completions/ncclpreflight
/usr/share/zsh/site-functions/_ncclpreflight
%doc /usr/share/doc/ncclpreflight
%doc /usr/share/man/man1/ncclpreflight.1.gz
