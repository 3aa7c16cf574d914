"""What `paddleline package` hands to a team that will not install Paddleline."""
