// The entry point keelson/gateway-api: the classes that "cdk8s import" makes of the pinned CRDs.

export type * from '../../imports/gateway.networking.k8s.io/gateway';
export {
  Gateway,
  GatewaySpecAllowedListenersNamespacesFrom,
  GatewaySpecDefaultScope,
  GatewaySpecListenersAllowedRoutesNamespacesFrom,
  GatewaySpecListenersTlsMode,
  GatewaySpecTlsFrontendDefaultValidationMode,
  GatewaySpecTlsFrontendPerPortTlsValidationMode,
} from '../../imports/gateway.networking.k8s.io/gateway';

export type * from '../../imports/gateway.networking.k8s.io/gatewayclass';
export { GatewayClass } from '../../imports/gateway.networking.k8s.io/gatewayclass';

export type * from '../../imports/gateway.networking.k8s.io/httproute';
export {
  HttpRoute,
  HttpRouteSpecRulesBackendRefsFiltersCorsAllowMethods,
  HttpRouteSpecRulesBackendRefsFiltersExternalAuthProtocol,
  HttpRouteSpecRulesBackendRefsFiltersRequestRedirectPathType,
  HttpRouteSpecRulesBackendRefsFiltersRequestRedirectScheme,
  HttpRouteSpecRulesBackendRefsFiltersRequestRedirectStatusCode,
  HttpRouteSpecRulesBackendRefsFiltersType,
  HttpRouteSpecRulesBackendRefsFiltersUrlRewritePathType,
  HttpRouteSpecRulesFiltersCorsAllowMethods,
  HttpRouteSpecRulesFiltersExternalAuthProtocol,
  HttpRouteSpecRulesFiltersRequestRedirectPathType,
  HttpRouteSpecRulesFiltersRequestRedirectScheme,
  HttpRouteSpecRulesFiltersRequestRedirectStatusCode,
  HttpRouteSpecRulesFiltersType,
  HttpRouteSpecRulesFiltersUrlRewritePathType,
  HttpRouteSpecRulesMatchesHeadersType,
  HttpRouteSpecRulesMatchesMethod,
  HttpRouteSpecRulesMatchesPathType,
  HttpRouteSpecRulesMatchesQueryParamsType,
  HttpRouteSpecRulesSessionPersistenceCookieConfigLifetimeType,
  HttpRouteSpecRulesSessionPersistenceType,
  HttpRouteSpecUseDefaultGateways,
} from '../../imports/gateway.networking.k8s.io/httproute';
