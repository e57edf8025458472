"""A classroom: JupyterHub gives each member a container that holds a whole private lab."""

# In a member's container: nginx, which is the one open port, and the door that it asks.
NGINX_PORT, DOOR_PORT = 8886, 8887
